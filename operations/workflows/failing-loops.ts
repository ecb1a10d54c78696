// Tells routing what the rows say of a gate that keeps failing: which agents are stuck at it, and why.
import { proofOf } from '../../domain/proof/findings';
import type { Feedback } from '../../domain/run/feedback';
import { writes } from '../../domain/run/spec';
import { commitLeftBy, type GroupRun, type NodeRun, type StoredRun } from '../../domain/run/stored';
import { childNamed } from '../../domain/workflow/lineage';
import { adviceOnLoop, failsTheSameWay, stuckAt } from '../../domain/workflow/same-failure';
import { findChild, loadNode, loadRunsSince, type StoredStep } from '../../store/children';
import type { Db } from '../../store/database';
import { feedbackFrom } from './feedback';

/** With one of these in a loop, the next round may end otherwise though the commit is the same. */
const OUTSIDE_WORLD: StoredRun['type'][] = ['human', 'wait', 'signal', 'checks'];

/** The steps, with `stuck` and `advice` where the last is a gate, or a group of them, that has failed. */
export async function markFailingLoop(db: Db, group: GroupRun, steps: StoredStep[]): Promise<StoredStep[]> {
  const last = steps.at(-1);
  const hasFailed = last?.outcome === 'failed' && (last.kind === 'gate' || last.kind === 'workflow');
  if (!hasFailed || !steps.some(({ kind }) => kind === 'agent')) return steps;
  const gate = await loadNode(db, last);
  if (!judgesCommit(gate) || gate.failure?.code === 'visits_exhausted') return steps;

  const feedback = await feedbackFrom(db, gate);
  const first = (await findChild(db, group.id, { nodeId: gate.nodeId, attempt: 1 })) ?? gate;
  const isAsAtFirst = first === gate || failsTheSameWay(await feedbackFrom(db, first), feedback);
  const wasRedBefore =
    (isAsAtFirst && commitLeftBy(first) === group.originCommit) || Boolean(proofOf(gate)?.redBefore);
  const advice = adviceOnLoop(gate.nodeId, { wasRedBefore, neverDiffered: isAsAtFirst && gate.visit > 1 });

  const marked: StoredStep[] = [];
  for (const step of steps.slice(0, -1)) {
    const mayBeStuck = step.kind === 'agent' && step.status === 'succeeded' && !step.reused;
    const isStuck = mayBeStuck && (await wouldRepeat(db, group, await loadNode(db, step), gate, feedback));
    marked.push(isStuck ? { ...step, stuck: stuckAt(gate.nodeId, step.nodeId, wasRedBefore) } : step);
  }
  return [...marked, { ...last, advice }];
}

/** Whether the agent's next visit would be given just what its last one was: the same commit, and the same failure. */
async function wouldRepeat(
  db: Db,
  group: GroupRun,
  agent: NodeRun,
  gate: NodeRun,
  feedback: Feedback,
): Promise<boolean> {
  const isSame = agent.baseCommit === commitLeftBy(gate) && failsTheSameWay(agent.input.feedback, feedback);
  if (!isSame || countsVisits(group, agent) || countsVisits(group, gate)) return false;
  const round = await loadRunsSince(db, group, agent);
  return (
    round.some(({ spec }) => writes(spec)) &&
    round.every((run) => !OUTSIDE_WORLD.includes(run.type) && (run.status !== 'failed' || judgesCommit(run)))
  );
}

function judgesCommit({ kind, type }: StoredRun): boolean {
  return type === 'workflow' || type === 'proof' || (kind === 'gate' && type === 'sandbox');
}

/** Such a node may take a stronger model, or run another command, at a later visit. */
function countsVisits(group: GroupRun, { nodeId }: NodeRun): boolean {
  const settings = { ...childNamed(group.spec.node, nodeId), prompt: undefined, title: undefined };
  return JSON.stringify(settings).includes('.visits');
}
