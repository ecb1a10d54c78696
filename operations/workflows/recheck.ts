// The moves of a sequence, with a binding gate run again wherever the work has changed since it passed.
import type { Recheck } from '../../domain/run/run';
import { isFinal } from '../../domain/run/status';
import { commitLeftBy, type GroupRun, nodesOf } from '../../domain/run/stored';
import { needsRecheck } from '../../domain/workflow/binding';
import { bodyOf, hasBranches, type Node, routeOf } from '../../domain/workflow/definition';
import { isWithin, nodesAlong, pathOf, relativeName } from '../../domain/workflow/lineage';
import { demandsAhead, reliesOnGates } from '../../domain/workflow/look-ahead';
import {
  type Entry,
  followRoute,
  isSuccess,
  type Move,
  moveInSequence,
  outcomeOf,
  pendingMove,
} from '../../domain/workflow/routing';
import { loadGroupsAbove, loadNode, selectSteps, type StoredStep } from '../../store/children';
import type { Db } from '../../store/database';
import { loadRun } from '../../store/runs';
import { loadBindingGates } from '../runs/binding-gates';

type RecheckStep = StoredStep & { recheck: Recheck };

export async function moveInBody(db: Db, group: GroupRun, steps: StoredStep[]): Promise<Move> {
  const move =
    (await moveBackToGate(db, group, steps)) ??
    (await moveAfterRecheck(db, group, steps)) ??
    moveInSequence(bodyOf(group.spec.node), steps, Date.now());
  const [entry] = move.type === 'enter' ? move.entries : [];
  if (!entry || entry.retry > 0 || entry.recheck || !reliesOnGates(entry.node)) return move;
  return (await recheckBefore(db, group, steps, entry)) ?? move;
}

/** The first stale gate, as a step of this body wherever it belongs. */
async function recheckBefore(
  db: Db,
  group: GroupRun,
  steps: StoredStep[],
  { node, after }: Entry,
): Promise<Move | undefined> {
  const lineage = [...(await loadGroupsAbove(db, group)), group];
  const groups = nodesOf(lineage);
  const commit = after[0] ? commitLeftBy(await loadNode(db, after[0])) : group.baseCommit;
  const gates = await loadBindingGates(db, lineage, demandsAhead(groups, node), commit);
  const stale = gates.find((gate) => needsRecheck(gate, commit));
  const gate = stale && nodesAlong(groups[0], stale.path).at(-1);
  if (!gate) return undefined;

  const name = relativeName(pathOf(groups), stale.path);
  const recheck = { ofRunId: stale.runId, path: stale.path, before: node.name };
  return enterWithoutVisit({ ...gate, name }, steps, { after, recheck });
}

/** A recheck that passes leads on to the node that it came before. One that fails takes its gate's route. */
async function moveAfterRecheck(db: Db, group: GroupRun, steps: StoredStep[]): Promise<Move | undefined> {
  const last = steps.at(-1);
  const step = last && (await recheckThatEnded(db, last));
  if (!step) return undefined;

  const { path, before } = step.recheck;
  const groups = nodesOf([...(await loadGroupsAbove(db, group)), group]);
  const here = pathOf(groups);
  // A group has had its chance to route the failure of a gate of its own.
  const isItself = step.id === last.id;
  if (!isItself && isWithin(path, [...here, last.nodeId])) return undefined;

  const nodes = bodyOf(group.spec.node);
  const [ran] = isItself ? nodesAlong(groups[0], path).slice(-1) : nodesAlong(group.spec.node, [last.nodeId]);
  const pending = ran && pendingMove({ ...ran, name: last.nodeId }, last, Date.now());
  if (pending) return pending;
  if (isSuccess(step)) return followRoute(nodes, steps, before, last);

  const outcome = outcomeOf(step);
  const along = isWithin(path, here) ? nodesAlong(group.spec.node, path.slice(here.length)) : [];
  const [node] = along;
  if (node?.kind === 'workflow' && isRoutedInside(along, outcome)) {
    return enterAgain(db, node, steps, { after: [last], recheck: step.recheck });
  }
  return followRoute(nodes, steps, node && routeFor(node, outcome), last);
}

/** The step itself if it is a recheck, or the recheck whose failure ended it. */
async function recheckThatEnded(db: Db, step: StoredStep): Promise<RecheckStep | undefined> {
  if (step.recheck) return { ...step, recheck: step.recheck };
  if (step.kind !== 'workflow' || step.status !== 'failed') return undefined;
  const { id, spec, reusedFromRunId } = await loadRun(db, step.id);
  if (spec.type !== 'workflow' || hasBranches(spec.node)) return undefined;
  const last = (await selectSteps(db, reusedFromRunId ?? id)).at(-1);
  return last?.status === 'failed' ? recheckThatEnded(db, last) : undefined;
}

/** Branches that have been merged or picked are not opened again, so routes inside them do not count. */
function isRoutedInside([node, ...inside]: Node[], outcome: string): boolean {
  const [next] = inside;
  if (node?.kind !== 'workflow' || hasBranches(node) || !next) return false;
  return routeFor(next, outcome) !== undefined || isRoutedInside(inside, outcome);
}

/** A gate's timeout reaches the groups around it as `failed`. */
function routeFor(node: Node, outcome: string): string | undefined {
  return routeOf(node, node.kind === 'workflow' && outcome === 'timeout' ? 'failed' : outcome);
}

/** A group that is entered again for a failed gate begins at that gate, once it has copied its earlier steps. */
async function moveBackToGate(db: Db, group: GroupRun, steps: StoredStep[]): Promise<Move | undefined> {
  const { recheck } = group.input;
  if (!recheck || !steps.every(({ reused, status }) => reused && isFinal(status))) return undefined;
  const runsIn = (body: StoredStep[]): number => body.reduce((sum, { attempt }) => sum + attempt, 0);
  if (runsIn(steps) !== runsIn(await selectSteps(db, recheck.ofRunId))) return undefined;

  const [node] = nodesAlong(group.spec.node, recheck.path.slice(group.ancestorIds.length));
  if (node?.kind === 'workflow' && !hasBranches(node)) {
    return enterAgain(db, node, steps, { after: [], recheck });
  }
  return node && enterWithoutVisit(node, steps, { after: [] });
}

async function enterAgain(
  db: Db,
  node: Node,
  steps: StoredStep[],
  { after, recheck }: Required<Pick<Entry, 'after' | 'recheck'>>,
): Promise<Move> {
  const step = steps.find(({ nodeId }) => nodeId === node.name);
  if (!step) throw new Error(`The group ${node.name} has a gate that passed, and no run`);
  const earlier = await loadNode(db, step);
  const ofRunId = earlier.reusedFromRunId ?? earlier.id;
  return enterWithoutVisit(node, steps, { after, recheck: { ...recheck, ofRunId } });
}

function enterWithoutVisit(node: Node, steps: StoredStep[], rest: Pick<Entry, 'after' | 'recheck'>): Move {
  const visit = steps.find(({ nodeId }) => nodeId === node.name)?.visit ?? 1;
  return { type: 'enter', entries: [{ node, visit, retry: 0, ...rest }] };
}
