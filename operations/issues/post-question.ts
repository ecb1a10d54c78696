// The job of one question: it is posted on the run's issue, and the issue is polled until the question is closed.
// So a reply needs no webhook and no trigger.
import { ForgeError, isOwnText, type Thread } from '../../domain/forge/forge';
import { describeClosing, describeQuestion } from '../../domain/forge/question-comments';
import { MARKERS } from '../../domain/forge/replies';
import { RunFault } from '../../domain/run/failure';
import { asSourced, type SourcedRun } from '../../domain/run/stored';
import type { Forge } from '../../integrations/forges/forge';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';
import type { Job, JobResult } from '../../store/jobs';
import { type AskedQuestion, findQuestion, setQuestionComment } from '../../store/questions';
import { loadRun } from '../../store/runs';
import { commentOnce } from '../publishing/notice';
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
  const pauseMs = Math.min(Math.max(ageMs / 20, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);

  try {
    const { isOpen, calls } = await poll(services, asSourced(stored), thread, question);
    // Or many strangers' comments could use up the token's rate limit.
    return isOpen
      ? { next: 'wait', afterMs: Math.max(pauseMs, calls * SHORTEST_PAUSE_MS) }
      : { next: 'done' };
  } catch (error) {
    if (!(error instanceof ForgeError || error instanceof RunFault)) throw error;
    const isTemporary = error instanceof ForgeError && error.isTemporary;
    if (!question.isOpen) return { next: isTemporary && tries < MAX_TRIES ? 'retry' : 'done' };
    if (isTemporary) {
      return { next: 'wait', afterMs: Math.max(pauseMs, (error.retryAfterSeconds ?? 0) * 1000) };
    }
    const text = `The question cannot be asked or answered on #${thread.number}. ${error.message}`;
    await appendOnce(db, question.runId, `not-posted:${id}`, [{ type: 'notice', text }]);
    return { next: 'wait', afterMs: LONGEST_PAUSE_MS };
  }
}

/** Returns whether the question still waits, and how many calls of the forge it took to learn that. */
async function poll(
  services: Services,
  root: SourcedRun,
  thread: Thread,
  question: AskedQuestion,
): Promise<{ isOpen: boolean; calls: number }> {
  const { db } = services;
  const forge = await forgeOf(services, root);
  if (!forge) return { isOpen: false, calls: 0 };
  const discussion = new Discussion(services, root, forge, thread);
  const comments = await forge.listComments(thread);
  let { commentId } = question;
  if (commentId === null) {
    // The forge may have taken the comment without answering.
    const marker = MARKERS.question(question.id);
    const earlier = comments.find(({ body }) => body.startsWith(marker));
    if (!earlier && !question.isOpen) return { isOpen: false, calls: 1 };
    const text = describeQuestion(question, discussion.urlOf(question.runId));
    commentId = (earlier ?? (await forge.comment(thread, `${marker}\n${text}`))).id;
    await setQuestionComment(db, question.id, commentId);
  }
  const position = comments.findIndex(({ id }) => id === commentId);
  // It has just been posted, or somebody has deleted it, who would not want it back.
  if (position < 0) return { isOpen: question.isOpen, calls: 1 };

  const writers = new Map<string, boolean>();
  for (const comment of comments.slice(position + 1).filter(({ body }) => !isOwnText(body))) {
    const { author } = comment;
    writers.set(author, writers.get(author) ?? (await mayAnswer(db, forge, author, question)));
    const reply = writers.get(author) ? await discussion.findReply(comments, comment) : undefined;
    if (reply && 'verdict' in reply) await discussion.takeReply(reply);
  }

  const now = await findQuestion(db, root, question.id);
  // The result of a run that ended unanswered says so itself.
  if (now && !now.isOpen && (now.answer ?? !root.finishedAt)) {
    await commentOnce(forge, thread, MARKERS.closed(now.id), describeClosing(now));
  }
  return { isOpen: now?.isOpen ?? false, calls: 1 + writers.size };
}

/** Gitea tells only a repository's administrator who may write, but the repository's owner can still answer. */
async function mayAnswer(db: Db, forge: Forge, author: string, { runId }: AskedQuestion): Promise<boolean> {
  try {
    return await forge.mayWrite(author);
  } catch (error) {
    if (!(error instanceof ForgeError) || error.fault !== 'permission') throw error;
    const text = `A reply from ${author} was not taken. ${error.message}`;
    await appendOnce(db, runId, `not-known:${author}`, [{ type: 'notice', text }]);
    return false;
  }
}
