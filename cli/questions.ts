// An agent's questions, and the messages to it, in a terminal.
import { allPages, type RuntreeClient } from '../client';
import { type Asking, isAsking } from '../domain/run/listening';
import type { Message } from '../domain/run/message';
import { describeDeadline, listChoices } from '../domain/run/question-wording';
import type { Run } from '../domain/run/run';
import { askAloud } from './input';
import { describeError } from './next-steps';
import { type Output, type Paint, printable } from './output';
import { quoted, shortId } from './render';

export async function listMessages(client: RuntreeClient, { id }: Run): Promise<Message[]> {
  const items: Message[] = [];
  for await (const message of allPages((cursor) => client.call('GET /runs/:id/messages', id, { cursor }))) {
    items.push(message);
  }
  return items;
}

export function renderAgentQuestion(run: Asking, paint: Paint): string {
  const { question } = run;
  return [
    paint.yellow(`${run.parentRunId ? printable(run.title) : 'The agent'} has a question:`),
    quoted([question.text, listChoices(question)].filter(Boolean).join('\n'), paint),
    `  ${describeDeadline(question)}`,
    `  runtree answer ${shortId(run)} "<text>"`,
  ].join('\n');
}

/** For a command that follows a run. It shows each question once, and on a terminal takes the answers one by one. */
export class QuestionPrompter {
  readonly #shown = new Set<string>();
  #open?: { questionId: string; abort: AbortController };

  constructor(
    private readonly client: RuntreeClient,
    private readonly out: Output,
  ) {}

  /** A question that none of the runs has any more was answered elsewhere, so its prompt is taken back. */
  update(runs: Run[]): void {
    const asking = runs.filter(isAsking);
    if (!asking.some(({ question }) => question.id === this.#open?.questionId)) this.#open?.abort.abort();
    for (const run of asking) {
      if (this.#open || this.#shown.has(run.question.id)) continue;
      this.#shown.add(run.question.id);
      this.out.note(renderAgentQuestion(run, this.out.paint));
      if (this.out.isLive && process.stdin.isTTY && !this.out.json) void this.#prompt(run);
    }
  }

  async #prompt({ id, question }: Asking): Promise<void> {
    const abort = new AbortController();
    this.#open = { questionId: question.id, abort };
    try {
      const choices = question.choices.map(printable);
      const text = await this.out.withoutStatus(() => askAloud('Your answer: ', choices, abort.signal));
      if (text) await this.client.call('POST /runs/:id/messages', id, { text, questionId: question.id });
    } catch (error) {
      this.out.warn(`The answer was not sent. ${describeError(error)}`);
    } finally {
      this.#open = undefined;
    }
  }
}
