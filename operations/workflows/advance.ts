// A workflow run keeps no state of its own: its next move follows from the runs below it.
import { isRecord } from '../../domain/common/json';
import { pick } from '../../domain/common/pick';
import type { NewChildren } from '../../domain/run/orchestration';
import { CANCELLED, isFinal } from '../../domain/run/status';
import {
  asGroup,
  type GroupRun,
  isItemVisit,
  isStarted,
  ofType,
  type SourcedRun,
  type StoredRun,
} from '../../domain/run/stored';
import { fanOf, moveInFan } from '../../domain/workflow/branching';
import { combines, hasBranches, PICK } from '../../domain/workflow/definition';
import type { Entry, Move } from '../../domain/workflow/routing';
import { moveTogether, type MoveTogether } from '../../domain/workflow/together';
import { loadNodes, selectSteps, type StoredStep } from '../../store/children';
import type { Db } from '../../store/database';
import { setWakeDue } from '../../store/run-state';
import { loadRun, lockRun } from '../../store/runs';
import { readLinkedIssue } from '../issues/read-issue';
import { moveForHeldMessages } from '../messages/held';
import { activateRun, cancelRuns } from '../runs/lifecycle';
import { lockAwakeRun, type Progress, startAndWait } from '../runs/progress';
import { tellTemporal } from '../runs/tell-temporal';
import type { Services } from '../services';
import { openSource } from '../work/source';
import { endByMerging, endGroup } from './end-group';
import { enterNodes } from './enter';
import { markFailingLoop } from './failing-loops';
import { moveInBody } from './recheck';
import { reuseEarlierRuns } from './reuse';
import { factsOf, makeMoveTogether } from './together';

/** Keeps the tree's lock short while a wide fan opens. */
const ENTRIES_AT_ONCE = 50;

/** Makes every move that is due, and names the unfinished children that were created after `after`. */
export async function advanceWorkflow(
  services: Services,
  runId: string,
  after: number,
  signal: AbortSignal,
): Promise<Progress> {
  const { db, temporal } = services;
  for (let hasOrigin = false; ;) {
    const decided = await db.$transaction(async (tx) =>
      decideMove(tx, await lockAwakeRun(tx, runId), hasOrigin),
    );
    if ('start' in decided) return decided;
    if (!('move' in decided)) {
      if (decided.finishedAt) return { finished: decided.status };
      await findOrigin(services, ofType(decided, 'workflow'), signal);
      hasOrigin = true;
      continue;
    }
    const { group, move, lastId } = decided;
    switch (move.type) {
      case 'enter':
        // `if` gates end as they are entered, so a loop of them would keep this step from noticing a cancel.
        signal.throwIfAborted();
        break;
      case 'merge':
        await endByMerging(services, group, move, signal);
        break;
      case 'combine':
      case 'verify':
      case 'sendBack':
        await makeMoveTogether(services, group, move, lastId, signal);
        break;
      case 'end':
        await endGroup(services, group, move, signal);
        break;
      case 'cancel':
        await Promise.all(move.steps.map(({ id }) => tellTemporal(services, id, temporal.cancel(id))));
        break;
      case 'wait':
        return startAndWait(db, runId, after, move.until);
    }
  }
}

/**
 * Enters the node that follows one that has just ended. Any other move is left to the sequence's own step, for which it
 * is still due to be woken.
 */
export function enterNextNode({ db }: Services, sequenceId: string): Promise<NewChildren | undefined> {
  return db.$transaction(async (tx) => {
    const decided = await decideMove(tx, await lockRun(tx, sequenceId), true);
    if (!('start' in decided)) return undefined;
    await setWakeDue(tx, [sequenceId], false);
    return decided;
  });
}

async function findOrigin(services: Services, root: SourcedRun, signal: AbortSignal): Promise<void> {
  // First, since the nodes begin as soon as there is an origin.
  await readLinkedIssue(services, root);
  if (!root.parentRunId) await (await openSource(services, root, signal))[Symbol.asyncDispose]();
}

/**
 * Carries out the moves that need only Postgres, under the tree's lock. A root that has yet to find its origin, or a
 * run that has ended, is returned as it is.
 */
async function decideMove(
  tx: Db,
  run: StoredRun,
  hasOrigin: boolean,
): Promise<{ group: GroupRun; move: Move | MoveTogether; lastId?: string } | NewChildren | StoredRun> {
  // A follow-up or an item is given its commit, and still has its issue to read.
  const isNew = (!run.parentRunId || isItemVisit(run)) && run.status === 'queued' && !hasOrigin;
  if (run.finishedAt || !isStarted(run) || isNew) return run;

  if (run.status === 'queued') await activateRun(tx, run, 'running');
  const group = asGroup(run.status === 'queued' ? await loadRun(tx, run.id) : run);

  if (!group.cancelRequestedAt) await reuseEarlierRuns(tx, group);
  const steps = await selectSteps(tx, run.id);
  const idle = steps.every(({ status }) => isFinal(status));
  if (group.cancelRequestedAt) {
    const last = hasBranches(group.spec.node) ? undefined : steps.at(-1);
    return { group, move: idle ? { type: 'end', conclusion: CANCELLED, last } : { type: 'wait' } };
  }

  const move = await nextMove(tx, group, steps);
  if (move.type === 'enter') {
    const [open] = await enterNodes(tx, group, steps, move.entries.slice(0, ENTRIES_AT_ONCE));
    // A sequence has nothing more to do until that node has ended.
    if (open && !hasBranches(group.spec.node)) return toStart(group, open, move.entries);
  }
  if (move.type === 'wait' && idle) await activateRun(tx, group, 'waiting');
  if (move.type !== 'cancel') return { group, move, lastId: steps.at(-1)?.id };

  const losers = (await loadNodes(tx, move.steps)).filter((run) => !run.cancelRequestedAt);
  await cancelRuns(tx, losers, 'Cancelled, since another branch finished first');
  return { group, move: losers.length > 0 ? move : { type: 'wait' } };
}

function toStart(sequence: GroupRun, child: StoredRun, [entry]: Entry[]): NewChildren {
  const run = pick(child, 'id', 'kind', 'executor', 'projectId', 'taskId');
  const sequenceId = entry?.node.routes.length ? sequence.id : undefined;
  return { start: [{ ...run, sequenceId }], through: child.position };
}

async function nextMove(db: Db, group: GroupRun, steps: StoredStep[]): Promise<Move | MoveTogether> {
  const { spec } = group;
  if (!hasBranches(spec.node)) {
    const back = await moveForHeldMessages(db, group, steps);
    return back ?? moveInBody(db, group, await markFailingLoop(db, group, steps));
  }
  const fan = fanOf(spec.node, spec.items?.length, spec.concurrency);
  if (combines(spec.node)) return moveTogether(fan, steps, await factsOf(db, group, fan, steps), Date.now());
  const picker = steps.find(({ nodeId, status }) => nodeId === PICK && status === 'succeeded');
  return moveInFan(fan, steps, Date.now(), picker && (await winnerOf(db, picker)));
}

async function winnerOf(db: Db, picker: StoredStep): Promise<string | undefined> {
  const { kind, outcome, output } = await loadRun(db, picker.id);
  return kind === 'human' ? (outcome ?? undefined) : isRecord(output) ? String(output.winner) : undefined;
}
