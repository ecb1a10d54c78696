// The commands that talk with an agent: say, answer and messages.
import { setTimeout as delay } from 'node:timers/promises';
import type { RuntreeClient } from '../../client';
import { isOutage } from '../../client/http';
import { type Asking, isAsking } from '../../domain/run/listening';
import { MAX_MESSAGE_BYTES, type Message, wordsOf } from '../../domain/run/message';
import { describeReading } from '../../domain/run/question-wording';
import type { Run } from '../../domain/run/run';
import { flatten } from '../../domain/run/tree';
import { EXIT } from '../exit';
import { readText } from '../input';
import { findActiveRun } from '../lookup';
import { type Paint, printable } from '../output';
import { listMessages } from '../questions';
import { ago, quoted, shortId } from '../render';
import { openSession, type Program } from '../session';

const POLL_MS = 500;

const SAY_HELP = `
An agent at work reads the message before its next step. To one that has asked, it is the answer.
To a finished run, it starts a follow-up.`;

export function addMessageCommands(program: Program): void {
  program
    .command('say')
    .description("Send a message to a run's agent")
    .argument('<run>')
    .argument('[text]', 'without it, stdin is read')
    .option('--no-answer', 'leave a question waiting; the message is read with its answer')
    .option('--wait', 'wait until the agent has read it, and exit with 1 if it never does')
    .addHelpText('after', SAY_HELP)
    .action(async (id, argument, { answer, wait }) => {
      const { client, out } = openSession(program);
      const text = await readWords(argument);
      const run = await findActiveRun(client, id);
      const asking = answer ? await findAsking(client, run) : undefined;
      const sent = await client.call('POST /runs/:id/messages', run.id, {
        text,
        questionId: asking?.question.id,
      });
      if (!wait) return out.result(sent, (paint) => describeSent(sent, paint));

      out.note(describeSent(sent, out.paint));
      const settled = await untilSettled(client, run, sent);
      out.result(settled, () => `${describeReading(settled)}.`);
      if (settled.status === 'missed') process.exitCode = EXIT.failed;
    });

  program
    .command('answer')
    .description("Answer an agent's question")
    .argument('<run>', 'the run that asks, or a workflow run in which only one does')
    .argument('[text]', 'one of its choices, or your own words; without it, stdin is read')
    .action(async (id, argument) => {
      const { client, out } = openSession(program);
      const text = await readWords(argument);
      const run = await findActiveRun(client, id);
      const questionId =
        (await findAsking(client, run))?.question.id ?? (await closedQuestionOf(client, run));
      const sent = await client.call('POST /runs/:id/messages', run.id, { text, questionId });
      out.result(sent, (paint) => describeSent(sent, paint));
    });

  program
    .command('messages')
    .description('List what has been said to a run, and whether its agent has read it')
    .argument('<run>')
    .action(async (id) => {
      const { client, out } = openSession(program);
      const items = await listMessages(client, await findActiveRun(client, id));
      const render = (message: Message, paint: Paint): string =>
        `${paint.bold(printable(message.author))}, ${ago(message.createdAt)}. ${describeReading(message)}.\n${quoted(wordsOf(message), paint)}`;
      out.result(
        { items, nextCursor: null },
        (paint) => items.map((message) => render(message, paint)).join('\n\n') || 'No messages.',
      );
    });
}

async function readWords(argument?: string): Promise<string> {
  const isPiped = argument === '-' || (argument === undefined && !process.stdin.isTTY);
  const text = (isPiped ? await readText('-', MAX_MESSAGE_BYTES) : (argument ?? '')).trimEnd();
  if (text) return text;
  throw new Error('The text is empty. Give it as an argument, or on stdin.');
}

async function findAsking(client: RuntreeClient, run: Run): Promise<Asking | undefined> {
  const asking = (run.kind === 'workflow' ? flatten(await client.tree(run.id)) : [run]).filter(isAsking);
  if (asking.length < 2) return asking[0];
  const names = asking.map((each) => `\n  ${shortId(each)}  ${each.title}`);
  throw new Error(`Several agents ask. Name the run of one:${names.join('')}`);
}

/** The server's refusal then says who has answered. A run that ended for want of the answer takes it as a follow-up. */
async function closedQuestionOf(client: RuntreeClient, run: Run): Promise<string | undefined> {
  if (run.failure?.code === 'unanswered') return undefined;
  const questionId = (await listMessages(client, run)).findLast((message) => message.questionId)?.questionId;
  if (questionId) return questionId;
  throw new Error(`No question waits in run ${shortId(run)}. \`runtree say\` sends it a message.`);
}

async function untilSettled(client: RuntreeClient, run: Run, sent: Message): Promise<Message> {
  for (; ; await delay(POLL_MS)) {
    const messages = await listMessages(client, run).catch((error: unknown) => {
      if (!isOutage(error)) throw error;
    });
    const message = messages?.find(({ id }) => id === sent.id);
    if (message && message.status !== 'unread') return message;
  }
}

function describeSent({ kind, runId, question }: Message, paint: Paint): string {
  const run = shortId({ id: runId });
  if (question) return `Run ${run} goes on with your answer to:\n${quoted(question.text, paint)}`;
  return kind === 'follow_up'
    ? `The run had ended, so run ${run} goes on from it.\n  Follow it:  runtree tree -f ${run}`
    : `Sent to run ${run}. \`runtree messages ${run}\` shows whether its agent has read it.`;
}
