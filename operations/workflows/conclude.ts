// The moves of a workflow run that need git. They hold no lock while it works.
import { failure } from '../../domain/run/failure';
import type { WorkflowSpec } from '../../domain/run/spec';
import { CANCELLED, failedWith, SUCCEEDED } from '../../domain/run/status';
import { hasBranches, ON_CONFLICT, PICK } from '../../domain/workflow/definition';
import { withinOutputLimit } from '../../domain/workflow/node-spec';
import type { Move } from '../../domain/workflow/routing';
import { mergeTrails, type Trail } from '../../domain/workflow/trail';
import { loadByIds, selectResults, selectSteps } from '../../store/children';
import type { RunEnd } from '../../store/run-state';
import { loadRun, lockRun, type StoredRun } from '../../store/runs';
import { findChanges, type Range } from '../../store/work';
import { endRun } from '../runs/lifecycle';
import type { Services } from '../services';
import { type Clash, commitLeftBy, trailLeftBy } from './arrival';
import type { GroupRun } from './create-child';
import { enterNodes } from './enter';
import { earlierMerge } from './reuse';

/** What only a worker can do, since it has the mirrors. */
export interface Workbench {
  pinOrigin(group: GroupRun): Promise<void>;
  /** Merges in order, and stops at the first clash. The commit is stored either way. */
  merge(
    group: GroupRun,
    onto: string,
    branches: { key: string; commit: string }[],
  ): Promise<Clash | { commit: string }>;
  storeDiff(group: GroupRun, range: Range): Promise<void>;
}

export async function endGroup(
  services: Services,
  workbench: Workbench,
  group: GroupRun,
  { conclusion, last }: Extract<Move, { type: 'end' }>,
): Promise<void> {
  if (!last) return finish(services, workbench, group, conclusion);

  const run = await loadRun(services.db, last.id);
  const picked = hasBranches(group.spec.node);
  await finish(services, workbench, group, {
    ...conclusion,
    commit: commitLeftBy(run),
    output: run.output,
    message: picked ? `Picked ${last.nodeId}` : run.message,
    trail: picked ? trailOfWinner(group, run) : trailOutOf(group, trailLeftBy(run)),
  });
}

export async function mergeBranches(
  services: Services,
  workbench: Workbench,
  group: GroupRun,
  move: Extract<Move, { type: 'merge' }>,
): Promise<void> {
  const { db } = services;
  const runs = new Map(
    (
      await loadByIds(
        db,
        move.branches.map(({ id }) => id),
      )
    ).map((run) => [run.id, run]),
  );
  const branches = move.branches.flatMap(({ id }) => runs.get(id) ?? []);
  const onto = move.resolver
    ? commitLeftBy(await loadRun(db, move.resolver.id))
    : ((await earlierMerge(db, group, branches)) ?? group.baseCommit ?? '');
  const merged = await workbench.merge(
    group,
    onto,
    branches.map((run) => ({ key: run.nodeId ?? '', commit: commitLeftBy(run) })),
  );

  if (!('merge' in merged)) {
    const results = await selectResults(db, group.id);
    const output = withinOutputLimit(
      move.branches.map(({ nodeId: key }) => ({ key, ...results.get(key) })),
      "The branches' results are",
    );
    const trail = mergeTrails(group.trail, branches.map(trailLeftBy), merged.commit);
    return finish(services, workbench, group, { ...SUCCEEDED, commit: merged.commit, output, trail });
  }

  const { onConflict } = group.spec.node;
  if (!onConflict) {
    const cause = failure(
      'merge_conflict',
      `The branch ${merged.merge.key} clashes with those before it, in ${merged.merge.files.join(', ')}`,
    );
    return finish(services, workbench, group, { ...failedWith(cause), outcome: 'conflict' });
  }
  await db.$transaction(async (tx) => {
    const current = await lockRun<WorkflowSpec>(tx, group.id);
    const steps = await selectSteps(tx, group.id);
    const stale = steps.find(({ nodeId }) => nodeId === ON_CONFLICT)?.id !== move.resolver?.id;
    if (stale || current.finishedAt || current.cancelRequestedAt) return;
    const after = move.resolver ? [move.resolver] : move.branches;
    await enterNodes(
      tx,
      current,
      steps,
      [{ node: onConflict, visit: (move.resolver?.visit ?? 0) + 1, retry: 0, after }],
      merged,
    );
  });
}

async function finish(
  { db, log }: Services,
  workbench: Workbench,
  group: GroupRun,
  end: RunEnd,
): Promise<void> {
  const commit = end.commit ?? group.baseCommit;
  const range = { from: group.baseCommit ?? '', to: commit ?? '' };
  if (!(await findChanges(db, group.projectId, range))) await workbench.storeDiff(group, range);
  const changes = await findChanges(db, group.projectId, range);

  await db.$transaction(async (tx) => {
    const current = await lockRun(tx, group.id);
    if (!current.finishedAt) {
      await endRun(tx, current, { ...end, commit, changes, ...(current.cancelRequestedAt && CANCELLED) });
    }
  });
  log.info({ runId: group.id }, 'Run finished');
}

/** A person who picks a branch has approved its commit. */
function trailOfWinner({ spec, nodeId }: GroupRun, winner: StoredRun): Trail {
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
