// The comments on an issue or a pull request, as far as they are meant for an agent.
// One comment may come by webhook and by poll, also at once, so each step is safe to repeat.
import { randomUUID } from 'node:crypto';
import { pick } from '../../domain/common/pick';
import { Refusal } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { storable } from '../../domain/common/text';
import { type Comment, FORGE_NAMES, isOwnText, type Thread } from '../../domain/forge/forge';
import {
  type Closing,
  describeLate,
  describeRefused,
  describeUnclear,
} from '../../domain/forge/question-comments';
import {
  MARKERS,
  questionsAbove,
  readReply,
  type Reply,
  wasTurnedDown,
  type Words,
  wordsIn,
} from '../../domain/forge/replies';
import type { StoredRun } from '../../domain/run/stored';
import type { Declined } from '../../domain/trigger/delivery';
import type { Forge } from '../../integrations/forges/forge';
import { appendOnce } from '../../store/events';
import { enqueue } from '../../store/jobs';
import { findMessageByKey } from '../../store/messages';
import { type AskedQuestion, findQuestion } from '../../store/questions';
import { loadRun } from '../../store/runs';
import { selectQuestionIds } from '../../store/threads';
import { loadTriggers } from '../../store/triggers';
import { sendAudited } from '../messages/send-audited';
import type { Requester } from '../runs/accept';
import type { Services } from '../services';
import { rootOf } from '../work/repository';
import type { ReplyToPost } from './post-reply';

export type Said = Pick<Comment, 'id' | 'author'> & { text: string };

/** The run that has got a comment, or why none has. */
export type Taken = { runId: string } | Declined;

/** Without any text, since a trigger's delivery stores it for longer than its run may be kept. */
type Asked = Closing & Pick<AskedQuestion, 'runId' | 'isOpen' | 'commentId'>;

export type FoundReply = Reply<Asked> & { said: Said; open: Asked[] };

export class Discussion {
  constructor(
    private readonly services: Services,
    private readonly project: Scope & { projectId: string },
    private readonly forge: Forge,
    private readonly thread: Thread,
  ) {}

  async wordsFor({ workspaceId, triggerContext }: StoredRun, body: string): Promise<Words | undefined> {
    const triggers = await loadTriggers(this.services.db, { kind: 'git' });
    const ours = triggers.filter((trigger) => trigger.workspaceId === workspaceId);
    return wordsIn(storable(body), ours, triggerContext.triggerId);
  }

  /** What a comment is to the thread's questions, or what has already come of it. Its author is not checked here. */
  async findReply(comments: Comment[], comment: Comment): Promise<FoundReply | Taken | undefined> {
    const { db } = this.services;
    const above = questionsAbove(comments, comment, await this.loadQuestions());
    const latest = above.at(-1);
    if (!latest || isOwnText(comment.body)) return undefined;
    // Read after the questions, or a comment that has just closed one would look late.
    const taken = await this.findTaken(comment);
    if (taken) return taken;
    if (wasTurnedDown(comments, comment, latest)) return { declined: 'Runtree has replied to the comment.' };

    const words = await this.wordsFor(await rootOf(db, await loadRun(db, latest.runId)), comment.body);
    const reply = words && readReply(words, above);
    const open = above.filter(({ isOpen }) => isOpen);
    return reply && { ...reply, open, said: { id: comment.id, author: comment.author, text: words.text } };
  }

  /** Its author has write access. Only the first late reply is told so, since the rest is most often other talk. */
  async takeReply({ verdict, question, said, open }: FoundReply): Promise<Taken> {
    const { id, runId } = question;
    switch (verdict) {
      case 'answer':
        return this.send(said, [runId], id);
      case 'late':
        await this.reply(runId, MARKERS.late(id), describeLate(said.author, question, this.urlOf(runId)));
        return { declined: 'The question is closed.' };
      case 'unclear':
        await this.reply(runId, MARKERS.notTaken(said.id), describeUnclear(said.author, open));
        return { declined: 'The comment does not say which question it answers.' };
    }
  }

  /** Its author has write access. The first run is sent it last, since its message marks the comment as taken. */
  async send(said: Said, [runId, ...others]: [string, ...string[]], questionId?: string): Promise<Taken> {
    const { text } = said;
    try {
      const taken = await this.findTaken(said);
      if (taken) return taken;
      for (const id of others) await sendAudited(this.services, this.requester(said, id), id, { text });
      return await sendAudited(this.services, this.requester(said), runId, { text, questionId });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const notice = `A comment from ${said.author} on #${this.thread.number} was not passed on. ${error.message}`;
      await appendOnce(this.services.db, runId, `not-taken:${said.id}`, [{ type: 'notice', text: notice }]);
      // Other refusals may tell of the install, or quote an answer.
      const reason = error.kind === 'too_large' ? 'It is too long.' : "The run's log says why.";
      await this.refuse(said, reason, runId);
      return { declined: error.message };
    }
  }

  refuse({ id, author }: Said, reason: string, runId: string): Promise<void> {
    return this.reply(runId, MARKERS.notTaken(id), describeRefused(author, reason, this.urlOf(runId)));
  }

  urlOf(runId: string): string {
    return `${this.services.settings.publicUrl}/runs/${runId}`;
  }

  async findTaken({ id }: Pick<Comment, 'id'>): Promise<Taken | undefined> {
    const found = await findMessageByKey(this.services.db, this.project, this.keyOf(id));
    return found ? { runId: found.message.runId } : undefined;
  }

  private async reply(runId: string, marker: string, text: string): Promise<void> {
    const { db } = this.services;
    const data: ReplyToPost = { thread: this.thread, marker, text };
    await enqueue(db, {
      id: randomUUID(),
      kind: 'reply',
      ownerId: (await loadRun(db, runId)).rootRunId,
      data,
    });
  }

  private async loadQuestions(): Promise<Asked[]> {
    const { db } = this.services;
    const ids = await selectQuestionIds(db, this.project.projectId, this.thread);
    const questions = await Promise.all(ids.map((id) => findQuestion(db, this.project, id)));
    return questions
      .filter((question) => question !== undefined)
      .map(({ answer, ...question }) => ({
        ...pick(question, 'id', 'runId', 'isOpen', 'commentId'),
        answer: answer && pick(answer, 'kind', 'author'),
      }));
  }

  private keyOf(commentId: number): string {
    return `comment:${this.project.projectId}:${this.thread.number}:${commentId}`;
  }

  /** The forge is in the name, since a member of the workspace may be called the same. */
  private requester({ id, author }: Said, copyFor = ''): Requester {
    return {
      ...{ workspaceId: this.project.workspaceId, userId: null, role: 'member', isInstallAdmin: false },
      name: `${author} on ${FORGE_NAMES[this.forge.kind]}`,
      channel: 'git',
      idempotencyKey: this.keyOf(id) + (copyFor && `:${copyFor}`),
      origin: { kind: 'git', context: { event: 'comment', by: author } },
    };
  }
}
