// A replay from a node copies the results that came before it. Routing then finds its way there by itself.
// A verdict that no longer holds is left out, and so is run again. If it ends as before, the copying goes on.
import { isDeepStrictEqual } from 'node:util';
import { findingsOf } from '../../domain/proof/findings';
import { RunFault } from '../../domain/run/failure';
import {
  commitLeftBy,
  type GroupRun,
  type NodeRun,
  nodesOf,
  started,
  type StoredRun,
  trailLeftBy,
} from '../../domain/run/stored';
import { asksTheSame, isAlwaysAskedAgain, mayJudgeOtherwise } from '../../domain/workflow/changed-verdict';
import { hasBranches, isHelperId } from '../../domain/workflow/definition';
import { buildsOn, childNamed } from '../../domain/workflow/lineage';
import type { Trail } from '../../domain/workflow/trail';
import {
  findChild,
  loadChildren,
  loadGroupsAbove,
  loadNode,
  selectResults,
  selectSteps,
} from '../../store/children';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';
import { loadRun } from '../../store/runs';
import { resolveNode } from '../runs/types';
import { Copier } from './copier';
import { requestingGroup } from './sent-back';
import { contextIn } from './variables';

type Place = Pick<StoredRun, 'nodeId' | 'attempt' | 'input'>;

/** Copies into a group what is due of the steps of an earlier one. */
export async function reuseEarlierRuns(tx: Db, group: GroupRun): Promise<void> {
  const { replayOfRunId, replayPath, input } = group;
  if (replayOfRunId && replayPath[0] && (await copyForReplay(tx, group, replayOfRunId, replayPath[0]))) {
    return;
  }

  // A group that is entered again for a failed gate goes on with its results, visits and conversations.
  if (!input.recheck || (await selectSteps(tx, group.id)).length > 0) return;
  const copier = new Copier(tx, group, 'recheck');
  for (const original of await loadChildren(tx, input.recheck.ofRunId)) await copier.copy(original);
}

/**
 * What a node that is being entered replays. A path that ends with it makes it the replay's start. A group that
 * holds a changed verdict has its own counterpart as its path, and reuses whatever else is in it.
 */
export async function counterpartOf(
  tx: Db,
  group: GroupRun,
  place: Place,
): Promise<Pick<StoredRun, 'replayOfRunId' | 'replayPath'> | undefined> {
  const [targetId, ...replayPath] = group.replayPath;
  if (!targetId || !group.replayOfRunId) return undefined;
  const original = await findChild(tx, group.replayOfRunId, place);
  if (!original || !isDeepStrictEqual(original.input.item, place.input.item)) return undefined;
  if (original.id === targetId) return { replayOfRunId: targetId, replayPath };

  if (original.kind !== 'workflow' || !isReusable(group, original, await loadRun(tx, targetId))) {
    return undefined;
  }
  const id = original.reusedFromRunId ?? original.id;
  return { replayOfRunId: id, replayPath: [id] };
}

/** The commit that the earlier group made of the same branches, so that the steps after it can be reused too. */
export async function earlierMerge(
  db: Db,
  group: GroupRun,
  branches: NodeRun[],
): Promise<string | undefined> {
  const { replayOfRunId: id, replayPath, baseCommit, spec } = group;
  if (!id || replayPath[0] !== id) return undefined;
  const [before, results] = [started(await loadRun(db, id)), await selectResults(db, id)];
  const isSame =
    before.status === 'succeeded' &&
    before.baseCommit === baseCommit &&
    itemsOf(before)?.length === spec.items?.length &&
    branches.every((run) => results.get(run.nodeId)?.commit === commitLeftBy(run));
  return isSame ? commitLeftBy(before) : undefined;
}

/** Returns false if the earlier group has nothing to give, since this one has come another way. */
async function copyForReplay(tx: Db, group: GroupRun, beforeId: string, targetId: string): Promise<boolean> {
  const last = (await selectSteps(tx, group.id)).at(-1);
  if (last && (last.reused || hasBranches(group.spec.node))) return true;
  const target = await loadRun(tx, targetId);
  if (last && !(await endedAsBefore(tx, group, beforeId, await loadNode(tx, last), target))) return true;

  const lineage = [...(await loadGroupsAbove(tx, group)), group];
  const root = requestingGroup(lineage) ?? group;
  const before = await loadRun(tx, beforeId);
  const { revision, followUp, sentBack } = root.input;
  const resumes = sentBack !== undefined || (revision ?? followUp)?.resumes;
  // It begins at a commit that has the work of the earlier nodes in it.
  const atHead = resumes && !followUp?.branchCommit;
  const found = await changeIn(tx, root);
  const change = resumes && found === 'issue' ? undefined : found;
  const arrivedAlike = before.baseCommit === group.baseCommit && isSameTrail(before.trail, group.trail);
  if (!(atHead || arrivedAlike) || (change && group.input.recheck)) return false;

  const [originals, done] = [await loadChildren(tx, beforeId), await loadChildren(tx, group.id)];
  if (!done.every((run, index) => isSamePlace(run, originals[index]))) return true;
  const copier = new Copier(tx, group, atHead ? 'resumption' : 'replay');
  for (const [index, run] of done.entries()) copier.remember(originals[index] ?? run, run);

  const sameItems = isDeepStrictEqual(itemsOf(before), group.spec.items);
  const changed = new Set<string | null>();
  for (const original of originals.slice(done.length)) {
    // A branch that lost a race would start again without the request, and might win.
    const lostRace = atHead && before.status === 'succeeded' && hasLostRace(group, original, target);
    if (!lostRace && !isReusable(group, lastAttemptOf(original, originals), target)) continue;
    if (changed.has(original.nodeId) || (isHelper(original) && (changed.size > 0 || !sameItems))) continue;
    if ([...changed].some((other) => beganOn(group.spec, original, other))) continue;
    if (change && !isRetried(original, originals) && (await hasChanged(tx, lineage, original, change))) {
      changed.add(original.nodeId);
      await appendOnce(tx, group.id, `changed:${original.id}`, [
        { type: 'notice', text: `${original.title} is not reused as it was, since the ${change} changed.` },
      ]);
      if (!hasBranches(group.spec.node)) break;
    } else await copier.copy(original);
  }
  return true;
}

/** What expressions can see that differs from the replayed run. A replay that only publishes acts on no issue. */
async function changeIn(db: Db, root: GroupRun): Promise<'inputs' | 'issue' | undefined> {
  const { input } = await loadRun(db, root.replayOfRunId ?? root.id);
  if (!isDeepStrictEqual(input.inputs, root.input.inputs)) return 'inputs';
  if (isDeepStrictEqual(input.issue, root.input.issue)) return undefined;
  return (await loadRun(db, root.replayPath.at(-1) ?? root.id)).kind === 'end' ? undefined : 'issue';
}

async function hasChanged(
  db: Db,
  lineage: GroupRun[],
  original: NodeRun,
  change: 'inputs' | 'issue',
): Promise<boolean> {
  const [[root], group] = [nodesOf(lineage), lineage.at(-1)];
  const node = group && childNamed(group.spec.node, original.nodeId);
  // Routing brings back each recheck that is still needed.
  if (!root || !node || original.input.recheck) return true;
  if (!mayJudgeOtherwise(root, node, change === 'inputs')) return false;
  if (node.kind === 'workflow' || isAlwaysAskedAgain(node, change === 'inputs')) return true;

  try {
    const { spec } = resolveNode(node, { ...(await contextIn(db, lineage, group, [node])), visits: [] });
    return !asksTheSame(original.spec, spec);
  } catch (error) {
    if (error instanceof RunFault) return true;
    throw error;
  }
}

async function endedAsBefore(
  db: Db,
  group: GroupRun,
  beforeId: string,
  run: NodeRun,
  target: StoredRun,
): Promise<boolean> {
  const original = run.finishedAt ? await findChild(db, beforeId, run) : undefined;
  if (!original || !isReusable(group, original, target)) return false;
  // A proof's output names its rows' runs.
  const resultOf = (each: NodeRun): unknown[] => [
    each.outcome,
    commitLeftBy(each),
    each.type === 'proof' ? findingsOf(each) : each.output,
  ];
  return (
    isDeepStrictEqual(resultOf(original), resultOf(run)) &&
    isSameTrail(trailLeftBy(original), trailLeftBy(run))
  );
}

function isReusable({ spec, replayOfRunId }: GroupRun, run: StoredRun, target: StoredRun): boolean {
  if (!run.finishedAt || run.id === target.id) return false;
  const isWhole = target.id === replayOfRunId;
  if (!hasBranches(spec.node)) return isWhole || run.position < target.position;

  // Other inputs may have changed the list.
  if (spec.items && !isHelper(run) && !isDeepStrictEqual(run.input.item, spec.items[Number(run.nodeId)])) {
    return false;
  }
  if (isWhole) return run.status !== 'cancelled';
  if (isHelper(target) || run.nodeId === target.nodeId) return run.position < target.position;
  // When one branch is replayed the others are reused, but not a winner of `pick: first`, which would win again.
  return (
    !isHelper(run) &&
    !beganOn(spec, run, target.nodeId) &&
    run.status !== 'cancelled' &&
    !(spec.node.pick === 'first' && run.status === 'succeeded')
  );
}

function beganOn({ node }: GroupRun['spec'], { nodeId, visit }: StoredRun, other: string | null): boolean {
  return nodeId !== null && other !== null && buildsOn(node, nodeId, visit > 1, other);
}

function hasLostRace({ spec }: GroupRun, branch: StoredRun, winner: StoredRun): boolean {
  return spec.node.pick === 'first' && branch.status === 'cancelled' && branch.nodeId !== winner.nodeId;
}

/** An attempt that met a provider's limit is reused only together with the attempt that took over. */
function lastAttemptOf(run: StoredRun, runs: StoredRun[]): StoredRun {
  const next = run.continuedInRunId && runs.find(({ id }) => id === run.continuedInRunId);
  return next ? lastAttemptOf(next, runs) : run;
}

/** Only a node's last try is its verdict. */
function isRetried({ id }: StoredRun, runs: StoredRun[]): boolean {
  return runs.some(({ retry, follows, input }) => retry > 0 && !input.recovery && follows.includes(id));
}

function isSamePlace(run: Place, other: Place | undefined): boolean {
  return run.nodeId === other?.nodeId && run.attempt === other.attempt;
}

function isSameTrail(a: Trail, b: Trail): boolean {
  return isDeepStrictEqual([a.verdicts, a.lastApproval], [b.verdicts, b.lastApproval]);
}

/** An earlier group whose settings could not be worked out has none. */
function itemsOf(run: StoredRun): unknown[] | undefined {
  return run.type === 'workflow' ? run.spec.items : undefined;
}

function isHelper({ nodeId }: StoredRun): boolean {
  return isHelperId(nodeId);
}
