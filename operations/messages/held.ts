// A message that comes while gates judge an agent's work stays with their group. When the running gate has ended, that
// agent has another visit, and the gates run again. The caller holds the tree's lock.
import { readsMessages } from '../../domain/run/listening';
import { isFinal } from '../../domain/run/status';
import { asGroup, type GroupRun, isItemVisit, isStarted, type StoredRun } from '../../domain/run/stored';
import { agentBeforeGates } from '../../domain/workflow/look-ahead';
import type { Entry, Move } from '../../domain/workflow/routing';
import { loadNode, selectSteps, type StoredStep } from '../../store/children';
import type { Db } from '../../store/database';
import { countMessages } from '../../store/messages';

/** The one of `runs` that can hold a message for the agent meant. A gate that waits might keep it for days. */
export async function findHolder(
  db: Db,
  addressed: StoredRun,
  runs: StoredRun[],
): Promise<StoredRun | undefined> {
  const holders: StoredRun[] = [];
  for (const run of runs) {
    if (run.type !== 'workflow' || run.status !== 'running' || run.cancelRequestedAt || !isStarted(run)) {
      continue;
    }
    const steps = await selectSteps(db, run.id);
    const visit = steps.some(({ status }) => !isFinal(status)) && (await nextVisit(db, asGroup(run), steps));
    if (!visit) continue;
    const isItself = addressed.parentRunId === run.id && addressed.nodeId === visit.node.name;
    if (addressed.kind === 'workflow' || isItself) holders.push(run);
  }
  return holders.length === 1 ? holders[0] : undefined;
}

/** It comes before whatever the gate's outcome would lead to. */
export async function moveForHeldMessages(
  db: Db,
  group: GroupRun,
  steps: StoredStep[],
): Promise<Move | undefined> {
  const status = steps.at(-1)?.status;
  if (status !== 'succeeded' && status !== 'failed') return undefined;
  if ((await countMessages(db, { runId: group.id, kind: 'message', readAt: null })) === 0) return undefined;
  const entry = await nextVisit(db, group, steps);
  return entry && { type: 'enter', entries: [entry] };
}

async function nextVisit(db: Db, group: GroupRun, steps: StoredStep[]): Promise<Entry | undefined> {
  const found = agentBeforeGates(group.spec.node, steps);
  if (!found) return undefined;
  const { node, step } = found;
  // An item's bound is on its failures, and a message to one that has ended reopens it too.
  if (!isItemVisit(group) && step.visit >= (node.maxVisits ?? Infinity)) return undefined;
  const agent = await loadNode(db, step);
  if (!readsMessages(agent)) return undefined;
  return {
    node,
    visit: step.visit + 1,
    retry: 0,
    after: steps.slice(-1),
    hasEarlierWork: step.outcome !== 'unchanged',
  };
}
