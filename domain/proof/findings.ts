// A gate's findings in plain words, for wherever someone decides.
import { counted, someOf } from '../common/text';
import type { Run } from '../run/run';
import { failedAmong, type Finding, LEVELS, ProofOutput, type TestFacts } from './output';
import { TEST } from './plan';

export type GateRun = Pick<Run, 'spec' | 'output' | 'testFacts'>;

const MAX_NAMED = 5;

/** Undefined for any other run, and for a proof that has not run its commands. */
export function proofOf({ spec, output }: Pick<Run, 'spec' | 'output'>): ProofOutput | undefined {
  return spec.type === 'proof' ? ProofOutput.safeParse(output).data : undefined;
}

/** Of a `prove` gate or a plain `run` gate, the worst first. Any other run has none. */
export function findingsOf(run: GateRun): Finding[] {
  const proof = proofOf(run);
  if (proof) return findingsOfProof(proof);
  return run.testFacts ? worstFirst([...aboutHarness(run.testFacts), aboutTests(run.testFacts)]) : [];
}

export function findingsOfProof(proof: ProofOutput): Finding[] {
  // Nothing is compared with code on which a command fails.
  const { commands, unverified = [], onlyVerified } = proof;
  if (failedAmong(commands, unverified)) return worstFirst(aboutHarness(proof));
  const hasCompared = !onlyVerified && !unverified.includes(TEST);
  return worstFirst([
    unverified.length > 0 && warning('unverified', 'Unverified, since it is red on the base too', unverified),
    ...aboutHarness(proof),
    hasCompared && aboutOldTests(proof),
    hasCompared && aboutNoticing(proof),
    proof.flaky && warning('flaky', 'The tests are flaky', [], 'A result changed when it was repeated.'),
    aboutHunks(proof),
  ]);
}

/** On one line, as plain text. */
export function describeFinding({ text, detail, names }: Pick<Finding, 'text' | 'detail' | 'names'>): string {
  const named = names.length > 0 ? `: ${someOf(names.slice(0, MAX_NAMED), names.length)}` : '';
  return `${text}${named}.${detail ? ` ${detail}` : ''}`;
}

function worstFirst(findings: (Finding | false)[]): Finding[] {
  return LEVELS.flatMap((level) =>
    findings.filter((each) => each !== false).filter((each) => each.level === level),
  );
}

function warning(key: Finding['key'], text: string, names: string[] = [], detail?: string): Finding {
  return { key, level: 'warning', text, detail, names };
}

function aboutHarness({ ranNoTest, harnessChanged, testsDisabled }: TestFacts): (Finding | false)[] {
  return [
    harnessChanged.length > 0 && warning('harnessChanged', 'This changes how tests are run', harnessChanged),
    testsDisabled.length > 0 && warning('testsDisabled', 'This removes or skips tests', testsDisabled),
    ranNoTest && warning('ranNoTest', 'No test was run'),
  ];
}

/** A proof leaves this out, since it can say what the changed tests do. */
function aboutTests({ testsChanged, testsDisabled }: TestFacts): Finding | false {
  const names = testsChanged.filter((path) => !testsDisabled.includes(path));
  return names.length > 0 && { key: 'testsChanged', level: 'note', text: 'This changes tests', names };
}

function aboutOldTests(proof: ProofOutput): Finding {
  const { oldTestsPass, redBefore, failingOldTests, testsChanged, harnessChanged, reasons } = proof;
  const key = 'oldTestsPass';
  if (oldTestsPass) return { key, level: 'good', text: 'The old tests pass on this code', names: [] };
  if (oldTestsPass === null && !redBefore) {
    const text = 'Whether the old tests pass on this code is not known';
    return { key, level: 'unknown', text, detail: reasons.oldTestsPass, names: [] };
  }
  const names = failingOldTests.length > 0 ? failingOldTests : [...testsChanged, ...harnessChanged];
  const detail = redBefore
    ? 'They failed before the change too, and it alters them or how they are run.'
    : 'The change alters them or how they are run, which is right only if they were meant to change.';
  return warning(key, 'The old tests fail on this code', names, detail);
}

function aboutNoticing({ noticed, noticedBy, noticingTests, testsChanged, reasons }: ProofOutput): Finding {
  const key = 'noticed';
  if (noticed === null) {
    const text = 'Whether a test notices this change is not known';
    return { key, level: 'unknown', text, detail: reasons.noticed, names: [] };
  }
  if (!noticed) return warning(key, 'No test notices this change', [], 'The tests pass on the old code too.');
  return {
    key,
    level: 'good',
    text: `The ${testsChanged.length > 0 ? 'new ' : ''}tests fail without this change`,
    detail:
      noticedBy === 'build' ? 'They do not build or load there, so no assertion was reached.' : undefined,
    names: noticingTests,
  };
}

function aboutHunks({ untested, hunksTried = 0, hunksTotal = 0 }: ProofOutput): Finding | false {
  if (!untested || hunksTotal === 0) return false;
  const key = 'untested';
  const detail = `Tried ${hunksTried} of ${counted(hunksTotal, 'hunk')}.`;
  if (untested.length > 0) {
    const names = untested.map(({ path, start, end }) => `${path}:${start}${end > start ? `-${end}` : ''}`);
    return warning(
      key,
      `The tests pass without ${counted(untested.length, 'hunk')} of this change`,
      names,
      detail,
    );
  }
  return hunksTried === hunksTotal
    ? { key, level: 'good', text: 'The tests fail without any one hunk of this change', names: [] }
    : { key, level: 'unknown', text: 'Whether every hunk is tested is not known', detail, names: [] };
}
