// A piece of work may take several root runs: replays, follow-ups and revisions of a first one.
import { paragraphs } from '../../domain/common/text';
import { isReview } from '../../domain/policy/review';
import type { WorkSummary } from '../../domain/publishing/description';
import { isModelWork } from '../../domain/run/spec';
import { isRoot, type Root, type StoredRun } from '../../domain/run/stored';
import { maskTokens } from '../../domain/tokens/mask';
import type { Db } from '../../store/database';
import { loadPredecessors, loadRuns } from '../../store/runs';
import type { Services } from '../services';

/** Oldest first, and ending with `root`. */
export type History = [Root, ...Root[]];

export async function historyOf(db: Db, root: Root): Promise<History> {
  const history: History = [root];
  for (const before of await loadPredecessors(db, root)) {
    // Release 0.1 made the follow-up of a workflow's node a task of its own.
    if (!isRoot(before)) break;
    history.unshift(before);
  }
  return history;
}

export async function summarizeWork({ db, settings }: Services, history: History): Promise<WorkSummary> {
  const summaries: string[] = [];
  for (const root of history.filter((each) => !isReview(each))) {
    // A replay does the work afresh, or reuses it with its summary.
    if (root.replayOfRunId && !root.input.revision && !root.input.followUp) summaries.pop();
    const summary = await claimOf(db, root);
    if (summary && summary !== summaries.at(-1)) summaries.push(summary);
  }
  return {
    runUrl: `${settings.publicUrl}/runs/${(history.at(-1) ?? history[0]).id}`,
    summaries,
    cost: costOf(history),
  };
}

export function costOf(history: History): WorkSummary['cost'] {
  const sum = (field: keyof WorkSummary['cost']): number =>
    history.reduce((total, root) => total + root[field], 0);
  return { totalCostUsd: sum('totalCostUsd'), unpricedRuns: sum('unpricedRuns') };
}

/** The agents and ends of a root, or of an item's visit. */
function loadWorkers(db: Db, work: StoredRun): Promise<StoredRun[]> {
  if (work.kind === 'agent') return Promise.resolve([work]);
  return loadRuns(db, {
    rootRunId: work.rootRunId,
    ancestorIds: { has: work.id },
    kind: { in: ['agent', 'end'] },
  });
}

/** The agent run that did the work: a model before a command, and the winner of a pick before the rest. */
function authorAmong(runs: StoredRun[], wanted?: string | null): StoredRun | undefined {
  const commit = wanted ?? runs.findLast(({ kind }) => kind === 'end')?.commit;
  const agents = runs.filter(
    ({ kind, finishedAt, parentRunId }) => kind === 'agent' && (finishedAt ?? !parentRunId),
  );
  const rank = (run: StoredRun): number =>
    (run.changes?.files ? 4 : 0) + (isModelWork(run.spec) ? 2 : 0) + (run.commit === commit ? 1 : 0);
  return agents.toSorted((a, b) => rank(a) - rank(b)).at(-1);
}

/** The last visit of the first node that wrote the work, so that no gate between two agents is left out. */
export async function firstAuthorOf(db: Db, root: StoredRun): Promise<StoredRun | undefined> {
  if (root.kind === 'agent') return root;
  const author = authorAmong(await loadWorkers(db, root), root.commit);
  if (!author) return undefined;
  const runs = await loadRuns(db, { rootRunId: root.id, kind: { in: ['agent', 'workflow'] } });
  const byId = new Map<string | null, StoredRun>(runs.map((run) => [run.id, run]));
  const lostPick = (run: StoredRun): boolean => {
    const parent = byId.get(run.parentRunId);
    if (parent?.type !== 'workflow') return false;
    return (
      ((parent.spec.node.pick ?? 'merge') !== 'merge' && parent.commit !== run.commit) || lostPick(parent)
    );
  };
  const first = runs.find(
    (run) =>
      run.changes?.files &&
      isModelWork(run.spec) === isModelWork(author.spec) &&
      run.kind === 'agent' &&
      !lostPick(run),
  );
  return runs.findLast(({ taskId }) => taskId === first?.taskId && first) ?? author;
}

export async function claimOf(db: Db, work: StoredRun, commit?: string): Promise<string | undefined> {
  return claimAmong(await loadWorkers(db, work), commit ?? work.commit);
}

/** What the agent said of its work, and what it added if it was sent back and left the work as it was. */
export function claimAmong(runs: StoredRun[], commit: string | null): string | undefined {
  const author = authorAmong(runs, commit);
  const latest = runs.findLast((run) => run.taskId === author?.taskId && run.commit === author.commit);
  const answers = [author?.output, latest?.output].filter((answer) => typeof answer === 'string');
  return maskTokens(paragraphs(...new Set(answers))) || undefined;
}
