import { mayBeAdded } from '../../domain/workflow/protect';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { sh, startWorkflow } from '../support/workflow';

test.each([
  ['test/price.test.js', true],
  ['test/fixtures/prices.json', true],
  ['src/price.spec.ts', true],
  ['shop/price_test.go', true],
  ['test_price.py', true],
  ['Shop.Tests/PriceTests.cs', true],
  ['tests/conftest.py', false],
  ['test/.mocharc.json', false],
  ['test/package.json', false],
  ['.github/workflows/test.yml', false],
  ['src/latest.js', false],
  ['test/named.js', false],
])('adding %s under a protected path is allowed: %s', (path, isAllowed) => {
  expect(mayBeAdded(path, ['**', './test/named.js'])).toBe(isAllowed);
});

test('a gate takes a new test, refuses a new harness, and names a pattern that guards nothing', async () => {
  const api = await (await sharedStack()).newWorkspace();
  const run = await startWorkflow(
    api,
    `
    fix: ${sh('echo new > test/price.test.js', 'next: kept')}
    kept: { kind: gate, run: true, protect: ['test/**', 'tset/**', test, 'test/*.js', "it's é"], next: cheat }
    cheat: ${sh('touch test/conftest.py', 'next: caught')}
    caught: { kind: gate, run: true, protect: ['test/**'] }`,
    { project: await api.project(makeRepo({ 'test/sum.test.js': 'old\n' }).path) },
  );

  expect(await run.path()).toEqual(['fix:succeeded', 'kept:succeeded', 'cheat:succeeded', 'caught:failed']);
  expect(await api.handle(await run.node('kept')).texts('notice')).toEqual([
    'The pattern tset/** in `protect` matches no file so far.',
    "The pattern it's é in `protect` matches no file so far.",
  ]);
  expect((await run.read()).failure.message).toContain('protected paths: test/conftest.py.');
});
