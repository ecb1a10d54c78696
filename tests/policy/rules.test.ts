import { describeApprovers, mayChoose, othersAmong } from '../../domain/policy/approvers';
import { approversAhead, missingStep, setsOutToPublish } from '../../domain/policy/look-ahead';
import { whyUnproven } from '../../domain/policy/proof';
import { changeWorkflow } from '../../domain/workflow/built-in';
import { readWorkflow } from '../../domain/workflow/read';
import { workflowFile } from '../support/workflow';

const BOTH = { requireProof: true, requireOtherApprover: true };
const RUN_ID = '00000000-0000-4000-8000-000000000000';

describe('a proof', () => {
  const project = { image: null, setup: 'npm ci', services: {} };
  const standard = { project, config: { env: { CI: 'true' } }, verify: { test: 'npm test', lint: 'eslint' } };
  const proof = ({ verify = standard.verify, sandbox = {}, output = {}, ...rest } = {}) => ({
    ...{ title: 'proof', status: 'succeeded', config: standard.config },
    spec: { type: 'proof', sandbox: { ...project, env: {}, ...sandbox } },
    output: {
      commands: Object.entries(verify).map(([name, command]) => ({
        name,
        command,
        passed: true,
        runId: RUN_ID,
      })),
      ...{ testsChanged: [], testsDisabled: [], harnessChanged: [], ranNoTest: false, flaky: false },
      ...{ noticed: null, noticedBy: null, noticingTests: [], oldTestsPass: null, failingOldTests: [] },
      ...{ redBefore: false, reasons: {}, rows: { new: null, oldCode: null, oldTests: null } },
      ...output,
    },
    ...rest,
  });

  test("counts if it ran the project's commands in the project's sandbox, beside any that do not", () => {
    expect(whyUnproven([proof(), proof({ verify: { test: 'true' } })], standard)).toBeUndefined();
    expect(
      whyUnproven([proof({ config: { ...standard.config, hosts: ['a.dev'] } })], standard),
    ).toBeUndefined();
  });

  test.each([
    [{ status: 'failed' }, 'has not passed'],
    [{ verify: { test: 'true', lint: 'eslint' } }, "did not run the project's command test"],
    [{ verify: { test: 'npm test' } }, "did not run the project's command lint"],
    [{ output: { unverified: ['lint'] } }, 'has left lint unverified'],
    [{ output: { ranNoTest: true } }, 'ran no test'],
    [{ sandbox: { env: { BASH_ENV: 'exit.sh' } } }, 'other sandbox settings'],
    [{ sandbox: { image: 'acme/green' } }, 'other sandbox settings'],
    [{ sandbox: { setup: '' } }, 'other sandbox settings'],
    [{ sandbox: { services: { db: { image: 'acme/yes' } } } }, 'other sandbox settings'],
    [{ config: {} }, 'other sandbox settings'],
  ])('does not count with %j', (change, reason) => {
    expect(whyUnproven([proof(change)], standard)).toContain(reason);
  });

  test('is lacking if there is none, or nothing for it to run', () => {
    expect(whyUnproven([], standard)).toBe('no proof has run on it');
    expect(whyUnproven([proof()], { ...standard, verify: {} })).toContain('has no command');
  });
});

describe('before a workflow starts', () => {
  const runOf = (used, inputs = {}) => ({
    spec: { type: 'workflow', workflow: used, node: { kind: 'workflow', name: 'root', routes: [], used } },
    input: { inputs },
  });
  const withSteps = (gate, human = 'next: ship', gitWorkflow = 'branch') =>
    runOf(
      readWorkflow(
        workflowFile(`
          check: { kind: gate, ${gate}, next: ask }
          ask: { kind: human, ${human} }
          ship: { kind: end, gitWorkflow: "${gitWorkflow}" }`),
      ).definition,
    );

  test.each([
    ['run: npm test', undefined, 'prove: true'],
    ['prove: "true"', undefined, 'prove: true'],
    ['prove: true, env: { CI: "" }', undefined, 'prove: true'],
    ['prove: true', 'next: { ship-it: ship }', 'approve'],
  ])('%s and %s lack a step', (gate, human, step) => {
    expect(missingStep(withSteps(gate, human).spec, BOTH)).toContain(step);
  });

  test('the built-in workflow lacks nothing, and publishes as its input says', () => {
    expect(missingStep(runOf(changeWorkflow()).spec, BOTH)).toBeUndefined();
    expect(setsOutToPublish(runOf(changeWorkflow(), { gitWorkflow: 'branch' }))).toBe(true);
    expect(setsOutToPublish(runOf(changeWorkflow(), { gitWorkflow: 'none' }))).toBe(false);
  });

  test('what an expression decides is left to the end', () => {
    const run = withSteps('prove: true', `approvers: ["\${{ 'ann' }}"], next: ship`, "${{ 'none' }}");
    expect([setsOutToPublish(run), approversAhead(run)]).toEqual([false, [null]]);
  });
});

test('members who are named and no starters may say yes, and a starter may only say no', () => {
  const members = ['ann', 'bob', 'cy'].map((name) => ({ name, role: 'member' }));
  const all = [...members, { name: 'vi', role: 'viewer' }];
  expect(othersAmong(all, null, [{ name: 'ann' }])).toEqual(['bob', 'cy']);
  expect(othersAmong(all, ['Ann', 'Bob', 'vi'], [{ name: 'ann' }])).toEqual(['bob']);

  expect(describeApprovers({ whoMayApprove: ['bob', 'cy'] })).toContain('only bob or cy may');
  expect(describeApprovers({ whoMayApprove: [...'abcdefg'] })).toContain('d, e or 2 others may');

  const left = (choices) =>
    choices.filter((each) => mayChoose({ whoMayApprove: ['bob'] }, choices, 'ann', each));
  expect(left(['approve', 'rework', 'later', 'reject'])).toEqual(['rework', 'later', 'reject']);
  expect(left(['first', 'second', 'reject'])).toEqual(['reject']);
});
