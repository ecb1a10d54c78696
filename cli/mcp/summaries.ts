// What an agent needs to know of a run. The whole of one, with its frozen spec, can be megabytes.
import type { Receipt } from '../../domain/receipt/receipt';
import { describeLine, linesOf } from '../../domain/receipt/wording';
import { type Asking, isAsking } from '../../domain/run/listening';
import type { Message } from '../../domain/run/message';
import { describeWait } from '../../domain/run/queue';
import type { Run } from '../../domain/run/run';
import { shownStatus } from '../../domain/run/shown-status';
import { shorten } from '../../domain/common/text';
import { flatten, type RunTree } from '../../domain/run/tree';
import { formatTotalCost } from '../../domain/run/figures';
import { renderNextSteps } from '../next-steps';
import { takeWhatFits, MAX_ANSWER } from './tool';

const MAX_MESSAGE = 1000;
const MAX_OUTPUT = 6000;
const MAX_QUESTIONS = 15_000;
const LATEST_MESSAGES = 10;
const MESSAGE_START = 200;

export const WAITS_FOR_PERSON = 'A person, who decides in Runtree. No tool can do that.';

export function summarize(run: Run): object {
  const { id, kind, title, status, outcome, failure, question, changes, createdAt } = run;
  return withoutEmpty({
    id,
    kind,
    title,
    status,
    outcome,
    note: shownStatus(run) === 'unchanged' && 'It changed nothing, so there is no work to review or apply.',
    failureCode: failure?.code,
    asks: question !== null,
    priority: run.priority !== 'normal' && run.priority,
    queue: run.queue && describeWait(run.queue),
    changes,
    cost: formatTotalCost(run),
    createdAt,
  });
}

export function summarizeQuestion({ id, title, question }: Asking): object {
  const { id: questionId, text, choices, default: fallback, deadline } = question;
  return {
    runId: id,
    title,
    questionId,
    text: shorten(text, MAX_OUTPUT),
    choices,
    default: fallback,
    deadline,
  };
}

export function summarizeMessage({ id, runId, kind, author, text, status }: Message): object {
  return { id, runId, kind, author, text: shorten(text, MESSAGE_START), status };
}

export function describe(tree: RunTree, messages: Message[], receipt?: Receipt): object {
  const questions = takeWhatFits(flatten(tree).filter(isAsking).map(summarizeQuestion), MAX_QUESTIONS);
  const { failure, message, output, projectId, taskId, parentRunId, branch, commit, finishedAt } = tree;
  const run = {
    ...summarize(tree),
    ...withoutEmpty({
      message: shorten(failure?.message ?? message ?? '', MAX_MESSAGE) + renderNextSteps(failure?.nextSteps),
      waitsFor: flatten(tree).some(isOpenApproval) && WAITS_FOR_PERSON,
      verdict: receipt?.verdict,
      findings: receipt && takeWhatFits(linesOf(receipt).map(describeLine), MAX_OUTPUT),
      agentClaim: shorten(receipt?.claim ?? '', MAX_MESSAGE),
      questions: questions.length > 0 && questions,
      latestMessages: messages.length > 0 && messages.slice(-LATEST_MESSAGES).map(summarizeMessage),
      warning: flatten(tree).find(({ warning }) => warning)?.warning,
      projectId,
      taskId,
      parentRunId,
      branch,
      commit,
      finishedAt,
    }),
    output: shortenOutput(output) ?? undefined,
  };
  if (tree.spec.type === 'batch') return { ...run, items: 'get_batch lists them.' };
  const all = flatten(tree).slice(1);
  // If not all steps fit, the latest matter most.
  const steps = takeWhatFits(
    all.map(summarize).reverse(),
    MAX_ANSWER - JSON.stringify(run).length - 100,
  ).reverse();
  return all.length > 0 ? { ...run, steps, earlierStepsLeftOut: all.length - steps.length } : run;
}

export function waitsForPerson(tree: RunTree): boolean {
  return flatten(tree).some((run) => isOpenApproval(run) || isAsking(run));
}

export function isOpenApproval({ kind, status }: Run): boolean {
  return kind === 'human' && status === 'waiting';
}

function shortenOutput(output: unknown): unknown {
  const json = JSON.stringify(output ?? null);
  return json.length > MAX_OUTPUT ? shorten(json, MAX_OUTPUT) : output;
}

export function withoutEmpty(fields: Record<string, unknown>): object {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => Boolean(value)));
}
