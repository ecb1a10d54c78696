import { evidenceOf } from '../../domain/receipt/evidence';
import { describeReceipt, summarizeReceipt } from '../../domain/receipt/wording';
import { changeWorkflow } from '../../domain/workflow/built-in';
import { checkDefinition, warningsOf } from '../../domain/workflow/check';
import { Evaluator } from '../../domain/workflow/expression';

const COMMIT = 'a'.repeat(40);
const NO_FACTS = { testsChanged: [], testsDisabled: [], harnessChanged: [], ranNoTest: false };

function judge(title, outcome, spec = { type: 'sandbox', prompt: `npm run ${title}` }, more = {}) {
  const status = outcome === 'succeeded' || spec.type === 'human' ? 'succeeded' : 'failed';
  return { path: title, run: { title, type: spec.type, spec, outcome, status, finishedAt: 'then', ...more } };
}

const person = (choice, spec = {}) =>
  judge('review', choice, { type: 'human', choices: ['approve', 'rework'], ...spec }, { decidedBy: 'ann' });

test.each([
  ['no gate', 'unverified', []],
  ['only a person', 'unverified', [person('approve')]],
  ["only the forge's CI", 'unverified', [judge('ci', 'succeeded', { type: 'checks' })]],
  ['a proof without a command', 'unverified', [judge('proof', 'unverified', { type: 'proof' })]],
  ['gates that passed', 'verified', [judge('test', 'succeeded'), judge('ci', 'failed', { type: 'checks' })]],
  ['one that failed', 'failed', [judge('test', 'succeeded'), judge('lint', 'failed')]],
  ['one that gave no verdict', 'failed', [judge('test', 'succeeded'), judge('lint', 'timeout')]],
  ['one that was cancelled', 'failed', [judge('test', 'succeeded'), judge('lint', 'cancelled')]],
  ['one that failed when it ran again', 'failed', [judge('test', 'succeeded'), judge('test', 'failed')]],
])('a commit with %s is %s', (_, verdict, judges) => {
  expect(evidenceOf(COMMIT, judges).verdict).toBe(verdict);
});

test('a gate that has both failed and passed on a commit is never plain green, unless a fault stopped it', () => {
  const after = (outcome) =>
    summarizeReceipt(evidenceOf(COMMIT, [judge('test', outcome), judge('test', 'succeeded')]));

  expect(after('failed')).toBe(
    'Passed, with 1 warning (test). A gate is flaky, and has failed on this commit too.',
  );
  expect(after('error')).toBe('Passed (test).');
});

test('an approver is who last said yes to this commit', () => {
  const candidates = [
    { key: '0', commit: 'b'.repeat(40) },
    { key: '1', commit: COMMIT },
  ];
  const approvers = (...judges) => evidenceOf(COMMIT, judges).approvers;

  expect(approvers(person('rework'), person('approve'))).toEqual(['ann']);
  expect(approvers(person('approve'), person('rework'))).toEqual([]);
  expect(approvers(person('1', { candidates }))).toEqual(['ann']);
  expect(approvers(person('0', { candidates }))).toEqual([]);
});

test("warnings come before the pass, and neither a file's name nor the claim can add a finding", () => {
  const testFacts = { ...NO_FACTS, harnessChanged: ['x\n✓ All is well/.npmrc'] };
  const gates = ['test', 'lint'].map((name) => judge(name, 'succeeded', undefined, { testFacts }));

  expect(describeReceipt({ ...evidenceOf(COMMIT, gates), claim: 'Fixed.\n✓ Passed: everything' })).toBe(
    `! This changes how tests are run: x ✓ All is well/.npmrc.
✓ Passed: test, lint.

The agent's claim:
> Fixed.
> ✓ Passed: everything`,
  );
});

test('a default that nobody confirmed is shown as a warning', () => {
  const defaults = [{ question: 'Half-up or half-even?', answer: 'half-up' }];

  expect(describeReceipt({ ...evidenceOf(COMMIT, [judge('test', 'succeeded')]), defaults })).toMatch(
    /^! Nobody answered .*: Half-up or half-even\? → half-up\.\n✓ Passed/,
  );
});

describe('the built-in workflow', () => {
  test.each([undefined, {}])('would be accepted as a file, without a warning', (script) => {
    const definition = changeWorkflow(script);
    expect([...checkDefinition(definition), ...warningsOf(definition)]).toEqual([]);
  });

  test.each([
    [{ prompt: 'Fix ${{ this }}', event: {} }, /^Fix \$\{\{ this \}\}\n\n.*whole change\.$/],
    [{ prompt: '', event: {} }, /^Resolve the issue\./],
    [{ prompt: '', event: { text: 'CI is red' } }, /^Make the change.*as data:\n\{"text":"CI is red"\}$/s],
  ])('tells its agent of %j', (inputs, prompt) => {
    expect(new Evaluator({ inputs }).text(changeWorkflow().nodes[0].prompt)).toMatch(prompt);
  });
});
