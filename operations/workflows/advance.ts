// A workflow run keeps no state of its own: its next move follows from the runs below it.
import { isRecord } from '../../domain/common/json';
import type { RunToStart } from '../../domain/run/orchestration';
import type { WorkflowSpec } from '../../domain/run/spec';
import { CANCELLED, isFinal, type RunStatus } from '../../domain/run/status';
import { fanOf, moveInFan } from '../../domain/workflow/branching';
import { hasBranches, PICK } from '../../domain/workflow/definition';
import type { Move } from '../../domain/workflow/routing';
import { loadByIds, selectSteps, selectUnfinishedChildren, type StoredStep } from '../../store/children';
import type { Db } from '../../store/database';
import { setWakeDue } from '../../store/run-state';
import { loadRun, lockRun } from '../../store/runs';
import { deliver } from '../runs/tell-temporal';
import { activateRun, cancelRuns } from '../runs/lifecycle';
import type { Services } from '../services';
import { endGroup, mergeBranches, type Workbench } from './conclude';
import type { GroupRun } from './create-child';
import { enterNodes } from './enter';
import { moveInBody } from './recheck';
import { reuseEarlierRuns } from './reuse';

/** Keeps the tree's lock short while a wide fan opens. */
const ENTRIES_AT_ONCE = 50;

export type Progress =
  | { finished: RunStatus }
  /** `through` is the `after` of the next call. */
  | { start: RunToStart[]; through: number; waitMs?: number };

/** Makes every move that is due, and names the unfinished children that were created after `after`. */
export async function advanceWorkflow(
  services: Services,
  workbench: Workbench,
  runId: string,
  after: number,
  signal: AbortSignal,
): Promise<Progress> {
  const { db, temporal } = services;
  for (;;) {
    const { group, move } = await db.$transaction((tx) => decideMove(tx, runId));
    switch (move?.type) {
      case undefined:
        if (isFinal(group.status)) return { finished: group.status };
        await workbench.pinOrigin(group);
        break;
      case 'enter':
        // Expression gates end as they are entered, so a loop of them never leaves this one.
        signal.throwIfAborted();
        break;
      case 'merge':
        await mergeBranches(services, workbench, group, move);
        break;
      case 'end':
        await endGroup(services, workbench, group, move);
        break;
      case 'cancel':
        await Promise.all(move.steps.map(({ id }) => deliver(services, id, temporal.cancel(id))));
        break;
      case 'wait': {
        const children = await selectUnfinishedChildren(db, runId, after);
        const start = children.map(({ position, ...child }) => child);
        return {
          start,
          through: children.at(-1)?.position ?? after,
          waitMs: move.until && Math.max(move.until - Date.now(), 1),
        };
      }
    }
  }
}

/** Carries out the moves that need only Postgres. There is no move before the run has a commit, or after its end. */
async function decideMove(tx: Db, runId: string): Promise<{ group: GroupRun; move?: Move }> {
  let group = await lockRun<WorkflowSpec>(tx, runId);
  await setWakeDue(tx, [runId], false);
  if (group.finishedAt || (!group.originCommit && !group.cancelRequestedAt)) return { group };

  if (group.status === 'queued') {
    await activateRun(tx, group, 'running');
    group = await loadRun(tx, runId);
  }

  if (!group.cancelRequestedAt) await reuseEarlierRuns(tx, group);
  const steps = await selectSteps(tx, runId);
  const idle = steps.every(({ status }) => isFinal(status));
  if (group.cancelRequestedAt) {
    const last = hasBranches(group.spec.node) ? undefined : steps.at(-1);
    return { group, move: idle ? { type: 'end', conclusion: CANCELLED, last } : { type: 'wait' } };
  }

  const move = await nextMove(tx, group, steps);
  if (move.type === 'enter') await enterNodes(tx, group, steps, move.entries.slice(0, ENTRIES_AT_ONCE));
  if (move.type === 'wait' && idle) await activateRun(tx, group, 'waiting');
  if (move.type !== 'cancel') return { group, move };

  const losers = (
    await loadByIds(
      tx,
      move.steps.map(({ id }) => id),
    )
  ).filter((run) => !run.cancelRequestedAt);
  await cancelRuns(tx, losers, 'Cancelled, since another branch finished first');
  return { group, move: losers.length > 0 ? move : { type: 'wait' } };
}

async function nextMove(db: Db, group: GroupRun, steps: StoredStep[]): Promise<Move> {
  const { spec } = group;
  if (!hasBranches(spec.node)) return moveInBody(db, group, steps);
  const picker = steps.find(({ nodeId, status }) => nodeId === PICK && status === 'succeeded');
  const fan = fanOf(spec.node, spec.items?.length, spec.concurrency);
  return moveInFan(fan, steps, Date.now(), picker && (await winnerOf(db, picker)));
}

async function winnerOf(db: Db, picker: StoredStep): Promise<string | undefined> {
  const { kind, outcome, output } = await loadRun(db, picker.id);
  return kind === 'human' ? (outcome ?? undefined) : isRecord(output) ? String(output.winner) : undefined;
}
