// The job of one question: it is posted on the run's issue, and the issue is polled until the question is closed.
// So a reply needs no webhook and no trigger.
import { ForgeError, isOwnText, type Thread } from '../../domain/forge/forge';
import { describeClosing, describeQuestion } from '../../domain/forge/question-comments';
import { MARKERS } from '../../domain/forge/replies';
import { RunFault } from '../../domain/run/failure';
import { ofType, type SourcedRun } from '../../domain/run/stored';
import { appendOnce } from '../../store/events';
import type { Job, JobResult } from '../../store/jobs';
import { type AskedQuestion, findQuestion } from '../../store/questions';
import { loadRun } from '../../store/runs';
import type { Services } from '../services';
import { forgeOf } from '../work/repository';
import { Discussion } from './discussion';

const SHORTEST_PAUSE_MS = 3000;
const LONGEST_PAUSE_MS = 120_000;
/** Of the comment that says how a question was closed. */
const MAX_TRIES = 8;

export async function postQuestion(
  services: Services,
  { id, ownerId, data, tries }: Job,
): Promise<JobResult> {
  const { db } = services;
  const thread = data as Thread;
  const stored = await loadRun(db, ownerId);
  const question = await findQuestion(db, stored, id);
  if (!question) return { next: 'done' };
  // A reply is most likely soon after the question.
  const ageMs = Date.now() - Date.parse(question.askedAt);
  const afterMs = Math.min(Math.max(ageMs / 20, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);

  try {
    const isOpen = await keepInStep(services, ofType(stored, 'sandbox', 'workflow'), thread, question);
    return isOpen ? { next: 'wait', afterMs } : { next: 'done' };
  } catch (error) {
    if (!(error instanceof ForgeError || error instanceof RunFault)) throw error;
    const isTemporary = error instanceof ForgeError && error.isTemporary;
    if (!question.isOpen) return { next: isTemporary && tries < MAX_TRIES ? 'retry' : 'done' };
    if (isTemporary)
      return { next: 'wait', afterMs: Math.max(afterMs, (error.retryAfterSeconds ?? 0) * 1000) };
    const text = `The question cannot be asked or answered on #${thread.number}. ${error.message}`;
    await appendOnce(db, question.runId, `not-posted:${id}`, [{ type: 'notice', text }]);
    return { next: 'wait', afterMs: LONGEST_PAUSE_MS };
  }
}

/** Returns whether the question still waits. */
async function keepInStep(
  services: Services,
  root: SourcedRun,
  thread: Thread,
  question: AskedQuestion,
): Promise<boolean> {
  const { db } = services;
  const forge = await forgeOf(services, root);
  if (!forge) return false;
  const discussion = new Discussion(services, root, forge, thread);
  const marker = MARKERS.question(question.id);
  const comments = await forge.listComments(thread);
  const position = comments.findIndex(({ body }) => body.startsWith(marker));
  if (position < 0) {
    if (question.isOpen)
      await discussion.post(marker, describeQuestion(question, discussion.urlOf(question.runId)));
    return question.isOpen;
  }

  const writers = new Map<string, boolean>();
  const mayWrite = (author: string): Promise<boolean> =>
    forge.mayWrite(author).catch(async (error: unknown) => {
      if (!(error instanceof ForgeError) || error.fault !== 'permission') throw error;
      const text = `A reply from ${author} on #${thread.number} was not taken. ${error.message}`;
      await appendOnce(db, question.runId, `not-known:${author}`, [{ type: 'notice', text }]);
      return false;
    });
  for (const comment of comments.slice(position + 1).filter(({ body }) => !isOwnText(body))) {
    const { author } = comment;
    writers.set(author, writers.get(author) ?? (await mayWrite(author)));
    const reply = writers.get(author) ? await discussion.findReply(comments, comment) : undefined;
    if (reply && 'verdict' in reply) await discussion.takeReply(reply);
  }

  const now = await findQuestion(db, root, question.id);
  // The result of a run that ended unanswered says so itself.
  if (now && !now.isOpen && (now.answer ?? !root.finishedAt)) {
    await discussion.post(MARKERS.closed(now.id), describeClosing(now));
  }
  return now?.isOpen ?? false;
}
