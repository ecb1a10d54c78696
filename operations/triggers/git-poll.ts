// Finds pushes by asking the repository, and labels and commands by asking the forge, for installs that no webhook can reach.
import { durationSeconds } from '../../domain/common/duration';
import type { Scope } from '../../domain/common/shapes';
import { messageOf } from '../../domain/common/text';
import { tryEach } from '../../domain/common/try-each';
import { canPoll } from '../../domain/trigger/git';
import { type GitReport, subjectOf, summarise } from '../../domain/trigger/git-event';
import { listBranches } from '../../integrations/git/remote';
import { selectProjectsWithoutAppWebhook } from '../../store/github-apps';
import { readProject } from '../../store/projects';
import { loadTriggers, reportProblem, setCursor, type StoredTrigger } from '../../store/triggers';
import type { Services } from '../services';
import { pollCommands, type PolledCommands } from './git-poll-commands';
import { pollLabels, type PolledLabels } from './git-poll-labels';
import { WatchedRepo } from './git-watched-repo';
import { recordDelivery } from './receive';
import { projectsOf, projectsOrNone } from './task-or-workflow';

/** For the projects whose GitHub App has no webhook. */
const APP_POLL_SECONDS = 60;

interface PolledHeads {
  /** The repository and branches that were polled. The first poll after they change reports no pushes. */
  watching: string;
  heads: [branch: string, commit: string][];
}

interface Cursor {
  polledAt: number;
  projects: Partial<Record<string, PolledHeads | PolledCommands | PolledLabels>>;
}

interface Pace {
  seconds: number;
  /** Where not all of its projects are polled. */
  only?: string[];
}

type GitTrigger = StoredTrigger<'git'>;

export async function pollRepositories(services: Services, signal: AbortSignal): Promise<void> {
  const { db } = services;
  const triggers = await loadTriggers(db, { kind: 'git' });
  const unhooked = triggers.some(pollsForApp) ? await selectProjectsWithoutAppWebhook(db) : [];
  const pollIfDue = async (trigger: GitTrigger): Promise<void> => {
    const pace = await paceOf(services, trigger, unhooked);
    const cursor = trigger.cursor as Cursor | null;
    // One that has stopped polling has its cursor cleared, so that what happens meanwhile never counts.
    const isDue = pace ? !cursor || Date.now() - cursor.polledAt >= pace.seconds * 1000 : cursor !== null;
    if (isDue) await poll(services, trigger, pace, signal);
  };
  await tryEach(triggers, pollIfDue, { signal });
}

/** Not beside a webhook that a person adds, since a poll and a webhook do not always tell of an event alike. */
function pollsForApp(trigger: GitTrigger): boolean {
  return trigger.registerWebhook && canPoll(trigger);
}

/** Undefined if it does not poll. */
async function paceOf(
  { db }: Services,
  trigger: GitTrigger,
  unhooked: (Scope & { id: string })[],
): Promise<Pace | undefined> {
  if (trigger.pausedAt) return undefined;
  if (trigger.pollEvery) return { seconds: durationSeconds(trigger.pollEvery) ?? 0 };
  if (!pollsForApp(trigger) || !unhooked.some((each) => each.workspaceId === trigger.workspaceId)) {
    return undefined;
  }
  const only = (await projectsOrNone(db, trigger)).filter((id) => unhooked.some((each) => each.id === id));
  return only.length > 0 ? { seconds: APP_POLL_SECONDS, only } : undefined;
}

async function poll(
  services: Services,
  trigger: GitTrigger,
  pace: Pace | undefined,
  signal: AbortSignal,
): Promise<void> {
  const { db } = services;
  const problems: string[] = [];
  const noteProblem = (error: unknown): undefined => {
    signal.throwIfAborted();
    problems.push(messageOf(error));
  };

  let cursor: Cursor | null = null;
  if (pace) {
    const earlier = (trigger.cursor as Cursor | null)?.projects ?? {};
    cursor = { polledAt: Date.now(), projects: {} };
    for (const id of pace.only ?? (await projectsOf(db, trigger).catch(noteProblem)) ?? []) {
      const repo = new WatchedRepo(services, trigger, await readProject(db, trigger, id));
      const askForge = trigger.event === 'issue_labelled' ? pollLabels : pollCommands;
      const polling =
        trigger.event === 'push'
          ? pollPushes(repo, earlier[id], signal)
          : askForge(repo, earlier[id], (key, report) => deliver(repo, key, report));
      cursor.projects[id] = (await polling.catch(noteProblem)) ?? earlier[id];
    }
  }
  await setCursor(db, trigger.id, cursor);
  await reportProblem(db, trigger.id, problems.join(' ') || null);
}

async function pollPushes(
  repo: WatchedRepo,
  earlier: Partial<PolledHeads> | undefined,
  signal: AbortSignal,
): Promise<PolledHeads> {
  const { trigger, project } = repo;
  const watching = JSON.stringify([project.repoUrl, project.baseBranch, trigger.branches]);
  const all = [...(await listBranches(await repo.remote(), signal))];
  const watches = all.length > 0 ? await repo.watchedBranches() : () => false;
  const heads = all.filter(([branch]) => watches(branch));
  if (earlier?.watching !== watching || project.archivedAt) return { watching, heads };

  const known = new Map(earlier.heads);
  for (const [branch, commit] of heads) {
    const before = known.get(branch) ?? null;
    if (before === commit) continue;
    const source = { polledProjectId: project.id };
    const report: GitReport = { event: 'push', branch, before, commit, source, sender: null };
    await deliver(repo, JSON.stringify(report), report);
  }
  return { watching, heads };
}

/** The key makes it safe to poll again after a crash, before the cursor has moved. */
async function deliver(
  { services, trigger, project }: WatchedRepo,
  key: string,
  report: GitReport,
): Promise<void> {
  await recordDelivery(services, trigger, {
    key,
    subject: subjectOf(report),
    summary: `${summarise(report)} in ${project.name}`,
    payload: report,
  });
}
