// How a proof ends, once all of its rows have.
import { pick } from '../common/pick';
import { failure } from '../run/failure';
import { isOutage } from '../run/outage';
import { CANCELLED, failedWith, SUCCEEDED } from '../run/status';
import type { ProofSpec } from '../run/spec';
import type { RunEnd } from '../run/stored';
import { noticing, oldTests } from './compare';
import { describeFinding, findingsOfProof } from './findings';
import { failedAmong, type ProofOutput } from './output';
import { type ProofPlan, TEST } from './plan';
import type { Result, Results } from './result';
import { decidingRows, rowOfHunk, ROWS } from './rows';
import { ranNoTest } from './test-run';

export const NOTHING_TO_VERIFY: RunEnd = {
  ...failedWith(
    failure(
      'nothing_to_verify',
      'Nothing was verified: the project names no command for that, and none was detected',
    ),
  ),
  outcome: 'unverified',
};

/** A row that was not run, since it would check out the same as the first, has the first's result. */
export function resultsOf({ trees }: ProofPlan, byRow: Map<string, Result>): Results {
  const of = (key: keyof Results): Result | undefined =>
    byRow.get(trees[key] === trees.new ? ROWS.new : ROWS[key]);
  return { new: of('new'), oldCode: of('oldCode'), oldTests: of('oldTests'), old: of('old') };
}

/** `byRow` has the result of each row, by its name. */
export function concludeProof(
  spec: Pick<ProofSpec, 'require' | 'hunksSeconds' | 'mayFail' | 'onlyVerifies'>,
  plan: ProofPlan,
  byRow: Map<string, Result>,
): RunEnd & { output: ProofOutput } {
  const deciding = decidingRows(plan).flatMap(({ name, commandName, command }) => {
    const result = byRow.get(name);
    return result ? { ...result, name: commandName, command } : [];
  });
  const unverified = deciding.flatMap(({ name, passed }) =>
    passed === false && spec.mayFail?.includes(name) ? name : [],
  );
  const failed = failedAmong(deciding, unverified);
  const whyUncompared =
    (failed && 'A command does not pass on the new code.') ??
    (spec.onlyVerifies && 'There is no change to compare.') ??
    (unverified.includes(TEST) ? 'The tests are red, as they were on the base.' : undefined);
  const output: ProofOutput = {
    ...pick(plan, 'testsChanged', 'testsDisabled', 'harnessChanged'),
    ...(whyUncompared ? uncompared(whyUncompared) : compared(plan, byRow)),
    ...(unverified.length > 0 && { unverified }),
    ...(spec.onlyVerifies && { onlyVerified: true }),
    ...(!whyUncompared && spec.hunksSeconds !== null && hunksIn(plan, byRow)),
    commands: deciding.map((each) => pick(each, 'name', 'command', 'passed', 'runId')),
    ranNoTest: deciding.some((each) => each.name === TEST && each.passed !== null && ranNoTest(each)),
    flaky: [...byRow.values()].some(({ flaky }) => flaky),
    rows: {
      new: byRow.get(ROWS.new)?.runId ?? null,
      oldCode: byRow.get(ROWS.oldCode)?.runId ?? null,
      oldTests: byRow.get(ROWS.oldTests)?.runId ?? null,
    },
  };

  if (failed) {
    if (!failed.failure) return { ...CANCELLED, output };
    const prefix = deciding.length > 1 ? `${failed.name}: ` : '';
    const cause = { ...failed.failure, message: prefix + failed.failure.message };
    return { ...pick(failed, 'status', 'outcome', 'exitCode'), failure: cause, output };
  }
  const findings = findingsOfProof(output);
  const unmet = findings.filter(({ key }) => spec.require.some((name) => name === key && !output[name]));
  if (unmet.length > 0) {
    // An outage is no finding, and must not send the work back to its agent.
    const isOpen = unmet.every(({ level }) => level === 'unknown');
    const outage = [...byRow.values()].find((row) => isOutage(row.failure?.code))?.failure;
    if (isOpen && outage) return { ...failedWith(outage), output };
    return { ...failedWith(failure('unproven', unmet.map(describeFinding).join(' '))), exitCode: 0, output };
  }
  // A warning may send the work back, and no agent is to answer for the base.
  const warnings = findings.filter(({ key, level }) => level === 'warning' && key !== 'unverified');
  return { ...SUCCEEDED, message: warnings.map(describeFinding).join('\n') || null, exitCode: 0, output };
}

type Compared = Pick<
  ProofOutput,
  'noticed' | 'noticedBy' | 'noticingTests' | 'oldTestsPass' | 'failingOldTests' | 'redBefore' | 'reasons'
>;

function compared(plan: ProofPlan, byRow: Map<string, Result>): Compared {
  const { new: fresh, ...others } = resultsOf(plan, byRow);
  if (!fresh) return uncompared("The project's `verify` has no command named `test`.");
  const { reason: noticed, ...ofNewTests } = noticing(plan, { ...others, new: fresh });
  const { reason: oldTestsPass, ...ofOldTests } = oldTests(plan, { ...others, new: fresh });
  return {
    ...ofNewTests,
    ...ofOldTests,
    reasons: { ...(noticed && { noticed }), ...(oldTestsPass && { oldTestsPass }) },
  };
}

function uncompared(reason: string): Compared {
  return {
    ...{ noticed: null, noticedBy: null, noticingTests: [] },
    ...{ oldTestsPass: null, failingOldTests: [], redBefore: false },
    reasons: { noticed: reason, oldTestsPass: reason },
  };
}

function hunksIn(
  { hunks, hunksTotal }: ProofPlan,
  byRow: Map<string, Result>,
): Pick<ProofOutput, 'untested' | 'hunksTried' | 'hunksTotal'> {
  const verdicts = hunks.map((_, index) => byRow.get(rowOfHunk(index))?.passed ?? null);
  return {
    untested: hunks.filter((_, index) => verdicts[index]),
    hunksTried: verdicts.filter((passed) => passed !== null).length,
    hunksTotal,
  };
}
