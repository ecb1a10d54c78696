// Which run reads a message. The caller holds the lock of the tree that it was sent to.
import { conflict, invalid, type Refusal } from '../../domain/common/refusal';
import { counted, shorten, someOf } from '../../domain/common/text';
import { isReview, wentToReview } from '../../domain/policy/review';
import { NO_AGENT_IN_CHECK, readsMessages } from '../../domain/run/listening';
import { isItemVisit, type StoredRun } from '../../domain/run/stored';
import { msSince } from '../../domain/workflow/step';
import { findLastVisit, lockLatestBatch } from '../../store/batch-items';
import { loadUnfinishedBelow } from '../../store/children';
import type { Db } from '../../store/database';
import { type AskedQuestion, findQuestion } from '../../store/questions';
import { loadRun, loadRuns } from '../../store/runs';
import { addressOneItem, findItemOf } from '../batches/item-actions';
import { workBehind } from '../policy/reviewed';
import { itemOrRootOf } from '../work/repository';
import { findHolder } from './held';
import { findWayBack, type WayBack } from './send-back';

export type Reader =
  /** Or the group that holds the message until its agent begins. */
  | { agent: StoredRun }
  /** Another run has taken its place, perhaps in another tree. */
  | { forwardTo: string }
  /** The agent's work waits for an approval, which can send it back. */
  | { wayBack: WayBack }
  /** No agent of the run is at work. A workflow that has not ended refuses that, with the next step. */
  | { followUp: string }
  /** What the run is doing, after which it will have a reader or be finished. */
  | { busy: string };

/** How long a message is held back for a busy run. */
export const MAX_HOLD_MS = 30_000;
const MAX_NAMED_AGENTS = 5;
const MAX_QUOTED_ANSWER = 200;

export async function readerOf(tx: Db, run: StoredRun, author: string): Promise<Reader> {
  if (run.type === 'batch') throw await addressOneItem(tx, run);
  if (isReview(run)) return readerAfter(tx, await workBehind(tx, run), author);
  if (run.type !== 'workflow' && !readsMessages(run)) throw readsNothing(run);
  if (run.finishedAt) return readerAfter(tx, run, author);
  if (isEnding(run)) return { busy: run.cancelRequestedAt ? 'being cancelled' : 'publishing its work' };
  if (run.type !== 'workflow') return { agent: run };

  const open = await loadUnfinishedBelow(tx, run);
  const agents = open.filter((each) => readsMessages(each) && !isEnding(each));
  const [agent] = agents;
  if (agents.length > 1) throw severalAgents(agents);
  if (agent) return { agent };
  // It keeps the message until its agent begins, as it does the one that sent it back.
  if (isItemVisit(run) && run.status === 'queued' && run.input.sentBack?.cause === 'message') {
    return { agent: run };
  }
  const wayBack = await findWayBack(tx, run, open, author);
  if (wayBack) return { wayBack };
  const holder = await findHolder(tx, run, [run, ...open]);
  if (holder) return { agent: holder };
  return isBetweenSteps(run, open) ? { busy: 'starting its next step' } : { followUp: run.id };
}

async function readerAfter(tx: Db, run: StoredRun, author: string): Promise<Reader> {
  const nextAttemptId = wentToReview(run) ? null : run.continuedInRunId;
  const forwardTo = nextAttemptId ?? (await findSuccessorUnderWay(tx, run))?.id;
  if (forwardTo) return { forwardTo };
  const root = run.parentRunId ? await itemOrRootOf(tx, run) : run;
  if (root.finishedAt) {
    const item = await findItemOf(tx, root);
    const visit = item && (await findLastVisit(tx, (await lockLatestBatch(tx, item.batchId)).id, item.key));
    return visit && !visit.finishedAt ? { forwardTo: visit.id } : { followUp: run.id };
  }

  const open = await loadUnfinishedBelow(tx, root);
  const wayBack = run.kind === 'agent' && (await findWayBack(tx, run, open, author));
  if (wayBack) return { wayBack };
  const holder = run.kind === 'agent' && (await findHolder(tx, run, [root, ...open]));
  if (holder) return { agent: holder };
  // Its workflow may soon come back to the node, reach an approval, or end.
  const hasJustEnded = root.status === 'running' && msSince(run.finishedAt) < MAX_HOLD_MS / 2;
  return hasJustEnded || isBetweenSteps(root, open)
    ? { busy: 'in a workflow that goes on' }
    : { followUp: run.id };
}

function isBetweenSteps({ status }: StoredRun, open: StoredRun[]): boolean {
  return status !== 'waiting' && open.every(({ kind }) => kind === 'workflow');
}

export async function readerOfAnswer(
  tx: Db,
  run: StoredRun,
  questionId: string,
  author: string,
): Promise<Reader> {
  const question = await findQuestion(tx, run, questionId);
  const agent = question && (await loadRun(tx, question.runId));
  if (!agent || ![agent.id, ...agent.ancestorIds].includes(run.id)) {
    throw invalid('questionId', 'is no question of this run');
  }
  if (question.isOpen) return { agent };
  // A late answer is what such a run lacks.
  if (!question.answer && agent.failure?.code === 'unanswered') return readerOf(tx, agent, author);
  throw conflict(`${whyClosed(question, agent)} To say more, send a new message.`);
}

function isEnding({ pendingEnd, cancelRequestedAt, reusedFromRunId, type }: StoredRun): boolean {
  return Boolean(pendingEnd ?? cancelRequestedAt ?? (type === 'sandbox' && reusedFromRunId));
}

/** A node's next try or visit, or a follow-up. */
async function findSuccessorUnderWay(tx: Db, run: StoredRun): Promise<StoredRun | undefined> {
  const { id, projectId, parentRunId, nodeId } = run;
  const ofNode = [
    { parentRunId, nodeId },
    { parentRunId: null, input: { path: ['followUp', 'agentRunId'], equals: id } },
  ];
  const successors = await loadRuns(tx, {
    projectId,
    status: { in: ['queued', 'running', 'waiting'] },
    OR: parentRunId ? ofNode : [{ followUpOfRunId: id, parentRunId: null }],
  });
  return successors.find((each) => !isReview(each));
}

function readsNothing({ id, kind, type, parentRunId, finishedAt }: StoredRun): Refusal {
  if (kind === 'human' && !finishedAt) {
    const decide = { action: 'decide', runId: id } as const;
    return conflict('An approval reads no messages. Decide it, with a comment.').withSteps(decide);
  }
  if (type === 'base_check') return conflict(NO_AGENT_IN_CHECK);
  if (kind === 'shell') return conflict('A shell reads no messages. Type in its terminal.');
  const what = kind === 'agent' ? 'A script' : 'This step';
  const advice = parentRunId
    ? 'Write to the workflow, or to one of its agents.'
    : 'Change the script, and run it again.';
  return conflict(`${what} reads no messages. ${advice}`);
}

function severalAgents(agents: StoredRun[]): Refusal {
  const named = agents.slice(0, MAX_NAMED_AGENTS);
  const names = named.map(({ id, title }) => `${title} (run ${id})`);
  return conflict(
    `The workflow has ${counted(agents.length, 'agent')} at work. Write to one of them: ${someOf(names, agents.length)}.`,
  ).withSteps(...named.map(({ id }) => ({ action: 'message' as const, runId: id })));
}

function whyClosed({ answer }: AskedQuestion, { status }: StoredRun): string {
  if (!answer) return `The question is closed, since its run has ended as ${status}.`;
  const text = JSON.stringify(shorten(answer.text, MAX_QUOTED_ANSWER));
  return answer.kind === 'default'
    ? `The time for an answer ran out, and the default was taken: ${text}.`
    : `${answer.author} has already answered: ${text}.`;
}
