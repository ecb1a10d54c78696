// The moves of a workflow run that need git. They hold no lock while it works.
import { failureOfItem, type LastProof } from '../../domain/batch/item-failure';
import { proofOf } from '../../domain/proof/findings';
import { isReview } from '../../domain/policy/review';
import { failure } from '../../domain/run/failure';
import { isModelWork, writes } from '../../domain/run/spec';
import { failedWith, SUCCEEDED } from '../../domain/run/status';
import {
  asGroup,
  commitLeftBy,
  type GroupRun,
  isItemVisit,
  type NodeRun,
  type RunEnd,
  trailLeftBy,
} from '../../domain/run/stored';
import { hasBranches, linkedNodes, ON_CONFLICT, PICK, publishes } from '../../domain/workflow/definition';
import { withinOutputLimit } from '../../domain/workflow/node-settings';
import type { Move } from '../../domain/workflow/routing';
import { mergeTrails, type Trail } from '../../domain/workflow/trail';
import {
  loadChildren,
  loadGroupsAbove,
  loadNode,
  loadNodes,
  selectResults,
  selectSteps,
} from '../../store/children';
import type { Db } from '../../store/database';
import { lockRun } from '../../store/runs';
import { findChanges } from '../../store/work';
import { failedTestsOf } from '../artifacts/read';
import { endUnlessEnded } from '../runs/lifecycle';
import type { Services } from '../services';
import { storeDiff } from '../work/commits';
import { mergeCommits } from '../work/merge';
import { openSource } from '../work/source';
import { enterNodes } from './enter';
import { earlierMerge } from './reuse';

export async function endGroup(
  services: Services,
  group: GroupRun,
  { conclusion, last }: Extract<Move, { type: 'end' }>,
  signal: AbortSignal,
): Promise<void> {
  if (!last) return finish(services, group, signal, conclusion);

  const run = await loadNode(services.db, last);
  const picked = hasBranches(group.spec.node);
  await finish(services, group, signal, {
    ...conclusion,
    ...(conclusion.failure &&
      isItemVisit(group) && {
        failure: failureOfItem(conclusion.failure, await asLastProof(services.db, run)),
      }),
    commit: commitLeftBy(run),
    output: run.output,
    message: picked ? `Picked ${last.nodeId}` : run.message,
    trail: picked ? trailOfWinner(group, run) : trailOutOf(group, trailLeftBy(run)),
  });
}

async function asLastProof(db: Db, run: NodeRun): Promise<LastProof | undefined> {
  const output = proofOf(run);
  return output && { output, failure: run.failure, ...(await failedTestsOf(db, run)) };
}

export async function endByMerging(
  services: Services,
  group: GroupRun,
  move: Extract<Move, { type: 'merge' }>,
  signal: AbortSignal,
): Promise<void> {
  const { db } = services;
  const runs = new Map((await loadNodes(db, move.branches)).map((run) => [run.id, run]));
  const branches = move.branches.flatMap(({ id }) => runs.get(id) ?? []);
  const onto = move.resolver
    ? commitLeftBy(await loadNode(db, move.resolver))
    : (move.commit ?? (await earlierMerge(db, group, branches)) ?? group.baseCommit);
  const unmerged = move.commit ? [] : branches.map((run) => ({ key: run.nodeId, commit: commitLeftBy(run) }));
  const merged = await mergeCommits(services, group, onto, unmerged, signal);

  const { merge } = merged;
  if (!merge) {
    const results = await selectResults(db, group.id);
    const output = withinOutputLimit(
      move.branches.map(({ nodeId: key }) => ({ key, ...results.get(key) })),
      "The branches' results are",
    );
    const trail = mergeTrails(group.trail, branches.map(trailLeftBy), merged.commit);
    return finish(services, group, signal, { ...SUCCEEDED, commit: merged.commit, output, trail });
  }

  const { onConflict } = group.spec.node;
  if (!onConflict) {
    const cause = failure(
      'merge_conflict',
      `The branch ${merge.key} clashes with those before it, in ${merge.files.join(', ')}`,
    );
    return finish(services, group, signal, { ...failedWith(cause), outcome: 'conflict' });
  }
  await db.$transaction(async (tx) => {
    const current = asGroup(await lockRun(tx, group.id));
    const steps = await selectSteps(tx, group.id);
    const stale = steps.find(({ nodeId }) => nodeId === ON_CONFLICT)?.id !== move.resolver?.id;
    if (stale || current.finishedAt || current.cancelRequestedAt) return;
    const after = move.resolver ? [move.resolver] : move.branches;
    const entry = { node: onConflict, visit: (move.resolver?.visit ?? 0) + 1, retry: 0, after };
    await enterNodes(tx, current, steps, [entry], { commit: merged.commit, merge });
  });
}

async function finish(services: Services, group: GroupRun, signal: AbortSignal, end: RunEnd): Promise<void> {
  const { db, log } = services;
  const commit = end.commit ?? group.baseCommit;
  const range = { from: group.baseCommit, to: commit };
  if (!(await findChanges(db, group.projectId, range))) {
    await using source = await openSource(services, group, signal, [commit]);
    await storeDiff(services, group, source, range);
  }
  const changes = await findChanges(db, group.projectId, range);
  const isUnchanged =
    end.status === 'succeeded' && !changes?.files && !changes?.merged && (await wasMeantToChange(db, group));
  await endUnlessEnded(db, group.id, {
    ...end,
    ...(isUnchanged && { outcome: 'unchanged' }),
    commit,
    // A review changes nothing itself, which would read as if it had published nothing.
    changes: isReview(group) ? null : changes,
  });
  log.info({ runId: group.id }, 'Run finished');
}

/** Whether an agent that may write has had its turn. A script counts only in a workflow that publishes. */
async function wasMeantToChange(db: Db, group: GroupRun): Promise<boolean> {
  const [root = group] = await loadGroupsAbove(db, group);
  const isPublished = isItemVisit(root) || linkedNodes([root.spec.node]).some(publishes);
  return (await loadChildren(db, group.id)).some(({ kind, spec, outcome }) =>
    kind === 'workflow' ? outcome === 'unchanged' : writes(spec) && (isPublished || isModelWork(spec)),
  );
}

/** A person who picks a branch has approved its commit. */
function trailOfWinner({ spec, nodeId }: GroupRun, winner: NodeRun): Trail {
  const { pick } = spec.node;
  const trail = trailLeftBy(winner);
  return typeof pick === 'object' && pick.human
    ? { ...trail, lastApproval: { node: nodeId ?? PICK, commit: commitLeftBy(winner), passed: true } }
    : trail;
}

/** The names of a used workflow's nodes stay inside it. */
function trailOutOf(group: GroupRun, trail: Trail): Trail {
  return group.spec.workflow ? { ...trail, verdicts: group.trail.verdicts } : trail;
}
