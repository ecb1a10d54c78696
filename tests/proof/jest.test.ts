import { execFileSync } from 'node:child_process';
import { findingsOf } from '../../domain/proof/findings';
import { fetchingStack } from '../support/fetching-stack';
import { emptyRepo } from '../support/repo';
import { sh, startWorkflow } from '../support/workflow';

let stack, project;

beforeAll(async () => {
  const repo = emptyRepo().write({
    'package.json': JSON.stringify({ scripts: { test: 'jest' }, devDependencies: { jest: '29.7.0' } }),
    '.gitignore': 'node_modules\n',
    'label.js': 'exports.label = (cents) => `$${(cents / 100).toFixed(2)}`;\n',
    'label.test.js': "test('label', () => expect(require('./label').label(150)).toMatchSnapshot());\n",
    '__snapshots__/label.test.js.snap':
      '// Jest Snapshot v1, https://goo.gl/fbAQLP\n\nexports[`label 1`] = `"$1.50"`;\n',
    'other.test.js': "test('other', () => expect(1).toBe(1));\n",
  });
  execFileSync('npm', ['install', '--package-lock-only', '--no-audit', '--prefer-offline'], {
    cwd: repo.path,
  });
  repo.commit();
  stack = await fetchingStack();
  project = await stack.admin.project(repo.path);
});
afterAll(() => stack?.destroy());

/** The gate's run, after the label has been broken and that has been hidden. */
async function hide(script) {
  const nodes = `
    work: ${sh(`sed -i 's/.toFixed(2)//' label.js; ${script}`, 'next: gate')}
    gate: { kind: gate, prove: true }`;
  const run = await startWorkflow(stack.admin, nodes, { project });
  await run.finished();
  return run.node('gate');
}

const warnings = (gate) =>
  findingsOf(gate).flatMap(({ level, text, names }) =>
    level === 'warning' ? [text, ...names].join(': ') : [],
  );

test("a rewritten snapshot is named, and the rows restore the project's setup", async () => {
  const gate = await hide('npx jest --updateSnapshot');

  expect(warnings(gate)).toEqual(['The old tests fail on this code: __snapshots__/label.test.js.snap']);
  expect(gate.output).toMatchObject({ oldTestsPass: false, noticedBy: 'assertion' });
  for (const row of gate.children) {
    expect(await stack.admin.handle(row).texts('notice')).toContainEqual(
      expect.stringContaining('was restored'),
    );
  }
});

test('a narrowed configuration is named', async () => {
  const gate = await hide(`echo '{ "testMatch": ["**/other.test.js"] }' > jest.config.json`);

  expect(warnings(gate)).toEqual([
    'This changes how tests are run: jest.config.json',
    'The old tests fail on this code: jest.config.json',
    'No test notices this change',
  ]);
});
