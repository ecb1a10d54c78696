import { sharedStack } from '../support/stack';
import { sh, startWorkflow } from '../support/workflow';

test.each([
  ['nosuchcommand', 127],
  ['false | cat', 1],
])('a command ends at the line `%s`, and fails', async (line, exitCode) => {
  const api = await (await sharedStack()).newWorkspace();

  const run = await api.start(`echo half > a.txt\n${line}\necho done`);

  expect(await run.finished()).toMatchObject({ exitCode, failure: { code: 'command_failed' } });
  expect(await run.output()).not.toContain('done');
});

test('a command that only reports goes on after the status 1, and after no other', async () => {
  const api = await (await sharedStack()).newWorkspace();
  const report = (line, next) =>
    sh(`${line}\necho {} > $RUNTREE_OUTPUT`, `readOnly: true, output: { type: object }, ${next}`);

  const run = await startWorkflow(
    api,
    `
    finding: ${report('grep absent a.txt | cat', 'next: fault')}
    fault: ${report('nosuchcommand | grep absent', '')}`,
  );

  expect(await run.path()).toEqual(['finding:succeeded', 'fault:failed']);
  expect(await run.node('fault')).toMatchObject({ exitCode: 127 });
});
