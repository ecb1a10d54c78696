// Every change of a run's status goes through here. A caller that passes `tx` holds the tree's lock.
import { newsOfEnd } from '../../domain/channel/notification';
import { pick } from '../../domain/common/pick';
import type { Scope } from '../../domain/common/shapes';
import { isReview } from '../../domain/policy/review';
import { nameOfChoice } from '../../domain/run/candidates';
import type { EventDraft } from '../../domain/run/event';
import type { Question } from '../../domain/run/message';
import { CANCELLED, RunStatus } from '../../domain/run/status';
import type { RunEnd, SandboxRun, StoredRun } from '../../domain/run/stored';
import { inTurn } from '../../domain/run/turn';
import { afterNode, type Trail } from '../../domain/workflow/trail';
import { loadUnfinishedBelow } from '../../store/children';
import type { Database, Db } from '../../store/database';
import { dismissFailuresOnIssue } from '../../store/dismissals';
import { lockSlots } from '../../store/engines';
import { appendNext, appendOnce } from '../../store/events';
import { queueStatus } from '../../store/publications';
import {
  deriveStatus,
  markActive,
  markCancelRequested,
  markFinished,
  markNextTurn,
  markPublishing,
  markQueued,
  setWakeDue,
} from '../../store/run-state';
import { insertRun, lockRun, type NewRun } from '../../store/runs';
import { reportUnread, takeOverUnread } from '../messages/unread';
import { announceQuestionClosed } from '../notifications/announce-question';
import { notifyOfRun } from '../notifications/notify';
import { noteReview } from '../policy/reviewed';
import { inheritStarters } from '../policy/starters';
import { findPieceFor, noteOutcome } from '../usage/outcomes';
import { executorOf, typeOf } from './types';
import type { Judgement } from './types/type';

export async function createRun(
  tx: Db,
  scope: Scope,
  planned: NewRun,
  parent?: StoredRun,
): Promise<StoredRun> {
  const pieceId = await findPieceFor(tx, planned, parent);
  const run = await insertRun(tx, scope, { ...planned, pieceId, executor: executorOf(planned) });
  await appendOnce(tx, run.id, 'queued', [{ type: 'status', text: 'Queued', data: { status: 'queued' } }]);
  if (!run.parentRunId) await inheritStarters(tx, run);
  if (isReview(run)) await noteReview(tx, run);
  if (run.kind === 'agent') await takeOverUnread(tx, run);
  await dismissFailuresOnIssue(tx, run);
  await updateAncestors(tx, run);
  return run;
}

export async function activateRun(tx: Db, run: StoredRun, status: 'running' | 'waiting'): Promise<void> {
  if (run.status === status) return;
  await markActive(tx, run, status);
  await appendOnce(tx, run.id, inTurn(run, status), [
    { type: 'status', text: status === 'running' ? 'Running' : 'Waiting', data: { status } },
  ]);
  if (run.kind === 'human' && status === 'waiting') await notifyOfRun(tx, run, ['approval_needed']);
  await updateAncestors(tx, run);
}

/** The run's container has ended, and it goes on in another: after the answer to its question, or else at once. */
export async function endTurn(tx: Db, run: SandboxRun, question: Question | null): Promise<void> {
  await markNextTurn(tx, run, question);
  const events: EventDraft[] = question
    ? [
        {
          type: 'question',
          text: question.text,
          data: pick(question, 'id', 'choices', 'default', 'deadline'),
        },
        { type: 'status', text: 'Waiting for an answer', data: { status: 'waiting' } },
      ]
    : [
        {
          type: 'status',
          text: 'Queued, to read a message that came as it ended',
          data: { status: 'queued' },
        },
      ];
  await appendOnce(tx, run.id, inTurn(run, 'turn-ended'), events);
  // A batch goes on without an item that asks.
  if (question && run.parentRunId) await setWakeDue(tx, [run.rootRunId], true);
  await updateAncestors(tx, run);
}

/** For a run that has its answer or has waited out a limit, and now needs a slot. */
export async function requeueRun(tx: Db, run: StoredRun): Promise<void> {
  await markQueued(tx, run.id);
  await appendOnce(tx, run.id, inTurn(run, 'requeued'), [
    { type: 'status', text: 'Queued', data: { status: 'queued' } },
  ]);
  await updateAncestors(tx, run);
}

/** The one place where a run becomes final. */
export async function endRun(tx: Db, run: StoredRun, end: RunEnd): Promise<void> {
  const { status, outcome, failure } = end;
  const text = describe(run, end);
  await reportUnread(tx, run);
  await appendOnce(tx, run.id, 'finished', [{ type: 'status', text, data: { status, outcome, failure } }]);
  await markFinished(tx, run, { ...end, trail: trailAfter(run, end) });
  await noteOutcome(tx, { ...run, ...end, commit: end.commit ?? run.commit } as StoredRun);
  if (run.question) await announceQuestionClosed(tx, run);
  await notifyOfRun(tx, run, newsOfEnd({ ...run, ...end }));
  // Gates may go on after a push. A failure shows on the forge at once, and a pass when no more can come.
  if (!run.parentRunId || (run.kind === 'gate' && status === 'failed' && !run.input.row)) {
    await queueStatus(tx, run, end.commit ?? run.commit);
  }
  if (!run.parentRunId) return;

  const data = { runId: run.id, nodeId: run.nodeId, status, outcome };
  await appendNext(tx, run.parentRunId, {
    type: 'node',
    text: `${run.title}: ${run.reusedFromRunId ? 'Reused. ' : ''}${text}`,
    data,
  });
  await setWakeDue(tx, [run.parentRunId], true);
  await updateAncestors(tx, run);
}

export async function endOrPublish(
  tx: Db,
  run: StoredRun,
  { publish, ...end }: Judgement,
): Promise<RunStatus | 'publish'> {
  await (publish ? markPublishing(tx, run.id, end) : endRun(tx, run, end));
  return publish ? 'publish' : end.status;
}

/** For an end that was worked out without the lock. A cancellation that was accepted meanwhile wins. */
export async function endUnlessEnded(db: Database, runId: string, end: RunEnd): Promise<RunStatus> {
  return db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    if (run.finishedAt) return run.status;
    const final = run.cancelRequestedAt ? { ...end, ...CANCELLED } : end;
    await endRun(tx, run, final);
    return final.status;
  });
}

/** Ends a run from outside its workflow, which still has to be woken to see that. */
export async function endAndWake(tx: Db, run: StoredRun, end: RunEnd): Promise<void> {
  await endRun(tx, run, end);
  await setWakeDue(tx, [run.id], true);
}

/** A run with a container or children is ended by its Temporal workflow. Any other run ends here. */
export async function cancelRuns(tx: Db, runs: StoredRun[], reason: string): Promise<void> {
  const below = await Promise.all(
    runs.map((run) => (run.executor === 'workflowRun' ? loadUnfinishedBelow(tx, run) : Promise.resolve([]))),
  );
  const all = [...new Map([...runs, ...below.flat()].map((run) => [run.id, run])).values()];
  await lockSlots(tx);
  const ids = all.map(({ id }) => id);
  await markCancelRequested(tx, ids);
  for (const { id } of runs) await appendOnce(tx, id, 'cancel', [{ type: 'notice', text: reason }]);
  for (const run of all) if (typeOf(run).cancel(run) === 'at once') await endAndWake(tx, run, CANCELLED);
}

async function updateAncestors(tx: Db, { ancestorIds }: StoredRun): Promise<void> {
  for (const id of ancestorIds.toReversed()) if (!(await deriveStatus(tx, id))) return;
}

function trailAfter(run: StoredRun, end: RunEnd): Trail {
  const trail = end.trail ?? run.trail;
  const commit = end.commit ?? run.commit;
  // A reused run has judged nothing itself, and brings the trail of its original.
  if (!run.nodeId || !commit || run.reusedFromRunId) return trail;

  return (
    typeOf(run).extendTrail?.(trail, run, { ...end, commit }) ??
    afterNode(trail, { node: run.nodeId, commit, passed: end.status === 'succeeded' })
  );
}

function describe({ spec }: StoredRun, { status, outcome, failure, decidedBy, message }: RunEnd): string {
  if (failure) return `Failed (${failure.code}): ${failure.message}`;
  if (decidedBy && outcome) return `${decidedBy} chose ${nameOfChoice(spec, outcome)}`;
  const succeeded = outcome === 'unchanged' ? 'Succeeded, and changed nothing' : 'Succeeded';
  const word = status === 'cancelled' ? 'Cancelled' : succeeded;
  return message ? `${word}: ${message}` : word;
}
