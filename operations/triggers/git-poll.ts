// Finds pushes by asking the repository, and commands by asking the forge, for installs that no webhook can reach.
import { durationSeconds } from '../../domain/common/duration';
import { messageOf } from '../../domain/common/text';
import { type GitReport, subjectOf, summarise } from '../../domain/trigger/git-event';
import { listBranches } from '../../integrations/git/remote';
import { readProject } from '../../store/projects';
import { loadTriggers, reportProblem, setCursor, type StoredTrigger } from '../../store/triggers';
import type { Services } from '../services';
import { pollCommands, type PolledCommands } from './git-poll-commands';
import { WatchedRepo } from './git-watched-repo';
import { recordDelivery } from './receive';
import { projectsOf } from './task-or-workflow';

interface PolledHeads {
  /** The repository and branches that were polled. The first poll after they change reports no pushes. */
  watching: string;
  heads: [branch: string, commit: string][];
}

interface Cursor {
  polledAt: number;
  projects: Partial<Record<string, PolledHeads | PolledCommands>>;
}

type GitTrigger = StoredTrigger<'git'>;

export async function pollRepositories(services: Services, signal: AbortSignal): Promise<void> {
  for (const trigger of await duePolls(services)) await poll(services, trigger, signal);
}

/** Includes triggers that have stopped polling: their cursor is cleared, so that pushes meanwhile never count. */
async function duePolls({ db }: Services): Promise<GitTrigger[]> {
  return (await loadTriggers(db, { kind: 'git' })).filter((trigger) => {
    const cursor = trigger.cursor as Cursor | null;
    const seconds = intervalOf(trigger);
    return seconds ? !cursor || Date.now() - cursor.polledAt >= seconds * 1000 : cursor !== null;
  });
}

async function poll(services: Services, trigger: GitTrigger, signal: AbortSignal): Promise<void> {
  const { db } = services;
  const problems: string[] = [];
  const noteProblem = (error: unknown): undefined => {
    signal.throwIfAborted();
    problems.push(messageOf(error));
  };

  let cursor: Cursor | null = null;
  if (intervalOf(trigger)) {
    const earlier = (trigger.cursor as Cursor | null)?.projects ?? {};
    cursor = { polledAt: Date.now(), projects: {} };
    for (const id of (await projectsOf(db, trigger).catch(noteProblem)) ?? []) {
      const repo = new WatchedRepo(services, trigger, await readProject(db, trigger, id));
      const polling =
        trigger.event === 'push'
          ? pollPushes(repo, earlier[id], signal)
          : pollCommands(repo, earlier[id], (key, report) => deliver(repo, key, report));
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

function intervalOf({ pollEvery, pausedAt }: GitTrigger): number | undefined {
  return pollEvery && !pausedAt ? durationSeconds(pollEvery) : undefined;
}
