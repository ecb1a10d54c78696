import { sharedStack } from '../support/stack';
import { sh, startWorkflow } from '../support/workflow';
import { press, shows, useBrowser } from './browser';

const browser = useBrowser();

test('a workflow that changed nothing is green in no list, and is restarted from its page and the CLI', async () => {
  const stack = await sharedStack();
  const api = await stack.newWorkspace();
  const cli = (...args) => stack.cli(args, { env: { RUNTREE_TOKEN: api.token } });
  const nodes = `
    update: ${sh('true', 'next: ship')}
    ship: { kind: end, gitWorkflow: branch }`;
  const run = await startWorkflow(api, nodes, { title: 'Update the packages' });
  const task = await api.start('true', { title: 'Fix the typo', gitWorkflow: 'branch' });
  await Promise.all([run.finished(), task.finished()]);

  const page = await browser.open(api, '/runs');
  const unchanged = page.getByRole('img', { name: 'Changed nothing' });
  await unchanged.nth(1).waitFor();
  await page.goto('/tasks');
  await unchanged.waitFor();
  await page.goto(`/runs/${run.id}`);
  await shows(page.locator('header'), 'Changed nothing');
  await press(page, 'Restart');
  await press(page.getByRole('dialog'), 'Restart');
  await page.waitForURL(({ pathname }) => pathname.startsWith('/runs/') && !pathname.includes(run.id));

  expect((await cli('tasks')).stdout).toMatch(/succeeded \(unchanged\).*Fix the typo/);
  const again = await cli('restart', (await run.node('update')).id);
  expect([again.code, again.stdout + again.stderr]).toEqual([
    0,
    expect.stringMatching(/Run \w+ succeeded \(unchanged\)/),
  ]);
  expect((await cli('restart', run.id, '--prompt', 'More')).stderr).toContain(
    'takes only --ref and --upload',
  );
});
