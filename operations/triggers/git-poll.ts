// Finds pushes by asking the repository, for installs that no webhook can reach.
import { durationSeconds } from '../../domain/common/duration';
import { messageOf } from '../../domain/common/text';
import { type GitReport, subjectOf, summarise } from '../../domain/trigger/git-event';
import { listBranches } from '../../integrations/git/remote';
import { readProject } from '../../store/projects';
import { loadTriggers, reportProblem, setCursor, type StoredTrigger } from '../../store/triggers';
import type { Services } from '../services';
import { Scene } from './git-scene';
import { recordDelivery } from './receive';
import { projectsOf } from './target';

interface Seen {
  /** The repository and branches that were looked at. After a change of those, nothing counts as pushed. */
  watching: string;
  heads: [branch: string, commit: string][];
}

interface Cursor {
  polledAt: number;
  projects: Partial<Record<string, Seen>>;
}

type GitTrigger = StoredTrigger<'git'>;

/** Also one that has stopped polling and still has a cursor, since what is pushed meanwhile must not count later. */
export async function duePolls({ db }: Services): Promise<GitTrigger[]> {
  return (await loadTriggers(db, { kind: 'git' })).filter((trigger) => {
    const cursor = trigger.cursor as Cursor | null;
    const seconds = intervalOf(trigger);
    return seconds ? !cursor || Date.now() - cursor.polledAt >= seconds * 1000 : cursor !== null;
  });
}

export async function poll(services: Services, trigger: GitTrigger, signal: AbortSignal): Promise<void> {
  const { db } = services;
  const problems: string[] = [];
  const noting = (error: unknown): undefined => {
    signal.throwIfAborted();
    problems.push(messageOf(error));
  };

  let cursor: Cursor | null = null;
  if (intervalOf(trigger)) {
    const earlier = (trigger.cursor as Cursor | null)?.projects ?? {};
    cursor = { polledAt: Date.now(), projects: {} };
    for (const id of (await projectsOf(db, trigger).catch(noting)) ?? []) {
      const scene = new Scene(services, trigger, await readProject(db, trigger, id));
      cursor.projects[id] = (await pollProject(scene, earlier[id], signal).catch(noting)) ?? earlier[id];
    }
  }
  await setCursor(db, trigger.id, cursor);
  await reportProblem(db, trigger.id, problems.join(' ') || null);
}

async function pollProject(scene: Scene, earlier: Seen | undefined, signal: AbortSignal): Promise<Seen> {
  const { services, trigger, project } = scene;
  const watching = JSON.stringify([project.repoUrl, project.baseBranch, trigger.branches]);
  const all = [...(await listBranches(await scene.remote(), signal))];
  const watches = all.length > 0 ? await scene.watchedBranches() : () => false;
  const heads = all.filter(([branch]) => watches(branch));
  if (earlier?.watching !== watching || project.archivedAt) return { watching, heads };

  const known = new Map(earlier.heads);
  for (const [branch, commit] of heads) {
    const before = known.get(branch) ?? null;
    if (before === commit) continue;
    const source = { polledProjectId: project.id };
    const report: GitReport = { event: 'push', branch, before, commit, source, sender: null };
    // The key makes it safe to poll again after a crash, before the cursor has moved.
    const key = JSON.stringify(report);
    await recordDelivery(services, trigger, {
      key,
      subject: subjectOf(report),
      summary: `${summarise(report)} in ${project.name}`,
      payload: report,
    });
  }
  return { watching, heads };
}

function intervalOf({ pollEvery, pausedAt }: GitTrigger): number | undefined {
  return pollEvery && !pausedAt ? durationSeconds(pollEvery) : undefined;
}
