// Which agent of a workflow is sent back to work.
import { isModelWork, writes } from '../../domain/run/spec';
import { commitLeftBy, type GroupRun, type NodeRun, type StoredRun } from '../../domain/run/stored';
import { hasBranches } from '../../domain/workflow/definition';
import { loadTreeNodes } from '../../store/children';
import type { Db } from '../../store/database';
import { loadRuns } from '../../store/runs';
import { firstAuthorOf, historyOf } from '../publishing/history';

/** From the latest root in which an agent really wrote. One that only published again has none. */
export async function findLastAuthor(db: Db, roots: StoredRun[]): Promise<StoredRun | undefined> {
  for (const root of roots.toReversed()) {
    const author = await firstAuthorOf(db, root);
    if (author && !author.reusedFromRunId && writes(author.spec)) return author;
  }
  return undefined;
}

/** The workflow goes on from a node's first visit, so that every gate after it is passed again. */
export async function firstVisitOf(db: Db, run: StoredRun): Promise<StoredRun> {
  const [first] = await loadRuns(db, {
    parentRunId: run.parentRunId,
    nodeId: run.nodeId,
    reusedFromRunId: null,
  });
  return first ?? run;
}

/** The latest run of the agent that takes a follow-up. `addressed` is the run that it was sent to. */
export async function findAgentToFollowUp(
  db: Db,
  root: GroupRun,
  addressed: StoredRun,
): Promise<StoredRun | undefined> {
  const nodes = await loadTreeNodes(db, root.id, ['agent', 'workflow']);
  const runs = nodes.filter(({ kind, type }) => kind === 'agent' && type === 'sandbox');
  const agents = [...new Map(runs.map((run) => [run.taskId, run])).values()];
  const byId = new Map<string, NodeRun>(nodes.map((run) => [run.id, run]));
  const writers = agents.filter((run) => writes(run.spec) && !lostPick(run, byId));
  const models = writers.filter(({ spec }) => isModelWork(spec));

  const isAddressed = ({ taskId }: StoredRun): boolean => taskId === addressed.taskId;
  const endedIt = ({ failure }: StoredRun): boolean =>
    failure !== null && failure.code === root.failure?.code;
  const resumed = root.input.followUp?.resumes ? runs.find((run) => !run.reusedFromRunId) : undefined;
  const obvious =
    writers.find(isAddressed) ??
    models.findLast(endedIt) ??
    models.find(({ taskId }) => taskId === resumed?.taskId);
  if (obvious) return obvious;

  // The commits of a root are stored as a change to its origin, so no root with another origin can go on from them.
  const roots = (await historyOf(db, root)).filter(({ originCommit }) => originCommit === root.originCommit);
  const author = await findLastAuthor(db, roots);
  if (author && isModelWork(author.spec)) return author;
  return (
    models[0] ??
    author ??
    agents.find(isAddressed) ??
    agents.findLast(({ spec }) => isModelWork(spec)) ??
    agents.at(-1)
  );
}

function lostPick(run: NodeRun, groups: Map<string, NodeRun>): boolean {
  const parent = groups.get(run.parentRunId);
  if (parent?.type !== 'workflow') return false;
  const { node } = parent.spec;
  const hasPicked = hasBranches(node) && (node.pick ?? 'merge') !== 'merge' && parent.status === 'succeeded';
  return (hasPicked && parent.commit !== commitLeftBy(run)) || lostPick(parent, groups);
}
