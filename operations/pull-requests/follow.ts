// Follows the pull requests that Runtree has published to. Git tells when a branch has moved, and the forge how each stands.
import { ForgeError } from '../../domain/forge/forge';
import type { FollowedPullRequest } from '../../domain/pull-request/followed';
import {
  afterMove,
  AT_ONCE,
  CHECKS_PER_PROJECT,
  MAX_READS_AHEAD_MS,
  PAUSE_PER_READ_MS,
  pauseAfterFaults,
  pauseBetweenListings,
} from '../../domain/pull-request/pace';
import { listBranches } from '../../integrations/git/remote';
import { readProject } from '../../store/projects';
import {
  type FollowedProject,
  loadPullRequests,
  selectFollowedProjects,
  updatePullRequest,
} from '../../store/pull-requests';
import { projectForge, projectRemote } from '../projects/remote';
import type { Services } from '../services';
import { closeCheck, sendBack } from './close-check';
import { readState } from './read-state';
import type { Repository } from './repository';
import { startCheck } from './start-check';

/** A worker that takes over begins without it, and loses nothing but a pause. */
interface Pace {
  isLooking: boolean;
  lookedAt: number;
  faults: number;
  pausedUntil: number;
  listsAt: number;
  readsAt: number;
}

const NEW_PACE: Pace = { isLooking: false, lookedAt: 0, faults: 0, pausedUntil: 0, listsAt: 0, readsAt: 0 };

const PROJECTS_AT_ONCE = 16;
const READS_AT_ONCE = 5;

/** Looks at the projects that are due, in turn, and does not wait for them: a slow forge holds up no other. */
export function pullRequestFollower(services: Services): (signal: AbortSignal) => Promise<void> {
  const paces = new Map<string, Pace>();
  return async (signal) => {
    const now = Date.now();
    const due = (await selectFollowedProjects(services.db)).flatMap((followed) => {
      const pace = paces.get(followed.projectId) ?? { ...NEW_PACE };
      paces.set(followed.projectId, pace);
      const isDue = !pace.isLooking && now >= pace.pausedUntil && (followed.isDue || now >= pace.listsAt);
      return isDue ? { followed, pace } : [];
    });
    const room = PROJECTS_AT_ONCE - [...paces.values()].filter(({ isLooking }) => isLooking).length;
    for (const { followed, pace } of due.sort((a, b) => a.pace.lookedAt - b.pace.lookedAt).slice(0, room)) {
      void lookOrPause(services, followed, pace, signal);
    }
  };
}

async function lookOrPause(
  services: Services,
  followed: FollowedProject,
  pace: Pace,
  signal: AbortSignal,
): Promise<void> {
  pace.isLooking = true;
  pace.lookedAt = Date.now();
  try {
    await look(services, followed, pace, signal);
    pace.faults = 0;
  } catch (err) {
    const askedMs = err instanceof ForgeError ? (err.retryAfterSeconds ?? 0) * 1000 : 0;
    pace.pausedUntil = Date.now() + Math.max(askedMs, pauseAfterFaults(++pace.faults));
    if (pace.faults === 1 && !signal.aborted) {
      services.log.warn({ projectId: followed.projectId, err }, 'Pull requests will be looked at again');
    }
  }
  pace.isLooking = false;
}

async function look(
  services: Services,
  followed: FollowedProject,
  pace: Pace,
  signal: AbortSignal,
): Promise<void> {
  const { db } = services;
  const { projectId, lastPublishedAt } = followed;
  const project = await readProject(db, followed, projectId);
  const forge = await projectForge(services, followed, project);
  if (!forge) throw new Error('The project has no forge any more');
  const repo = { services, project, forge, remote: await projectRemote(services, followed, project), signal };
  const loadOpen = (): Promise<FollowedPullRequest[]> =>
    loadPullRequests(db, { projectId, state: 'open', readDueAt: { not: null } });

  // The forge comes first, so that a fault of git keeps no state from being followed.
  await readDue(repo, pace);
  for (const pull of await loadOpen()) if (pull.openCheckRunId) await closeCheck(repo, pull);

  const open = await loadOpen();
  if (open.length > 0 && Date.now() < pace.listsAt && dueChecks(open, pace).length === 0) return;
  pace.listsAt = Date.now() + pauseBetweenListings(lastPublishedAt ?? new Date(), Date.now());
  if (open.length === 0) return;
  await noteMoves(repo, open, await listBranches(repo.remote, signal));
  for (const pull of dueChecks(await loadOpen(), pace)) {
    countRead(pace);
    if (await readState(repo, pull)) await startCheck(repo, pull);
  }
}

async function readDue(repo: Repository, pace: Pace): Promise<void> {
  const lte = Date.now() < pace.readsAt ? AT_ONCE : new Date();
  const due = await loadPullRequests(repo.services.db, { projectId: repo.project.id, readDueAt: { lte } });
  for (const pull of due.slice(0, READS_AT_ONCE)) {
    countRead(pace);
    if ((await readState(repo, pull)) && pull.sendBack === 'due') await sendBack(repo, pull);
  }
}

function countRead(pace: Pace): void {
  pace.readsAt = Math.max(pace.readsAt, Date.now()) + PAUSE_PER_READ_MS;
}

/** Those that have been behind for longest come first. */
function dueChecks(open: FollowedPullRequest[], { readsAt }: Pace): FollowedPullRequest[] {
  if (readsAt > Date.now() + MAX_READS_AHEAD_MS) return [];
  const room = CHECKS_PER_PROJECT - open.filter(({ openCheckRunId }) => openCheckRunId).length;
  return open
    .filter(({ checkDueAt, openCheckRunId }) => !openCheckRunId && checkDueAt && checkDueAt <= new Date())
    .sort((a, b) => Number(a.behindSince) - Number(b.behindSince))
    .slice(0, Math.max(room, 0));
}

/** `open` were loaded before `heads` were listed, so a push of Runtree's own cannot look undone. */
async function noteMoves(
  { services: { db }, forge }: Repository,
  open: FollowedPullRequest[],
  heads: Map<string, string>,
): Promise<void> {
  const moved = open.flatMap((pull) => {
    const [head = pull.head, baseCommit = pull.baseCommit] = [heads.get(pull.branch), heads.get(pull.base)];
    return head === pull.head && baseCommit === pull.baseCommit ? [] : { pull, head, baseCommit };
  });
  if (moved.length === 0) return;
  // Every merge moves a base, and one call tells which it was, however old the pull request is.
  const ended = await forge.listLatelyEnded();
  for (const { pull, ...commits } of moved) {
    const urgency = ended.includes(pull.number) ? { readDueAt: AT_ONCE } : {};
    await updatePullRequest(db, pull, { ...commits, ...afterMove(pull, Date.now()), ...urgency });
  }
}
