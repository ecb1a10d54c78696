// What an agent needs to know of a run. The whole of one, with its frozen spec, can be megabytes.
import type { Run } from '../../domain/run/run';
import { shorten } from '../../domain/common/text';
import { flatten, type RunTree } from '../../domain/run/tree';
import { formatTotalCost } from '../../domain/run/figures';
import { renderNextSteps } from '../next-steps';
import { takeWhatFits, MAX_ANSWER } from './tool';

const MAX_MESSAGE = 1000;
const MAX_OUTPUT = 6000;

export function summarize(run: Run): object {
  const { id, kind, title, status, outcome, failure, changes, createdAt } = run;
  return withoutEmpty({
    id,
    kind,
    title,
    status,
    outcome,
    failureCode: failure?.code,
    changes,
    cost: formatTotalCost(run),
    createdAt,
  });
}

export function describe(tree: RunTree): object {
  const { failure, message, output, projectId, taskId, parentRunId, branch, commit, finishedAt } = tree;
  const run = {
    ...summarize(tree),
    ...withoutEmpty({
      message: shorten(failure?.message ?? message ?? '', MAX_MESSAGE) + renderNextSteps(failure?.nextSteps),
      waitsFor: waitsForPerson(tree) && 'A person, who decides in Runtree. No tool can do that.',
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
  const all = flatten(tree).slice(1);
  // If not all steps fit, the latest matter most.
  const steps = takeWhatFits(
    all.map(summarize).reverse(),
    MAX_ANSWER - JSON.stringify(run).length - 100,
  ).reverse();
  return all.length > 0 ? { ...run, steps, earlierStepsLeftOut: all.length - steps.length } : run;
}

export function waitsForPerson(tree: RunTree): boolean {
  return flatten(tree).some(({ kind, status }) => kind === 'human' && status === 'waiting');
}

function shortenOutput(output: unknown): unknown {
  const json = JSON.stringify(output ?? null);
  return json.length > MAX_OUTPUT ? shorten(json, MAX_OUTPUT) : output;
}

function withoutEmpty(fields: Record<string, unknown>): object {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => Boolean(value)));
}
