import { startGitea } from '../support/gitea';
import { sharedStack } from '../support/stack';
import { expectAccessible, fact, fill, press, shows, started, submit, useBrowser } from './browser';

const { open } = useBrowser();

test('an issue is found in the start dialog, and the work is published afterwards', async () => {
  const api = await (await sharedStack()).newWorkspace();
  await using gitea = await startGitea();
  const repo = await (await gitea.user('ann')).repo('shop');
  await repo.project(api);
  for (const title of ['The <b>total</b> is wrong', 'The cart is slow']) await repo.issue(title);
  const page = await open(api, '/tasks');

  await press(page, 'New task');
  await fill(page, { Prompt: 'echo b > a.txt', Agent: 'command', Issue: 'other', 'Issue link': 'total' });
  await page.getByRole('button', { name: 'The cart is slow' }).waitFor({ state: 'detached' });
  await page.getByRole('button', { name: '#1 The <b>total</b> is wrong' }).waitFor();
  await expectAccessible(page);
  await press(page, '#1 The <b>total</b> is wrong');
  await (await started(page, api, () => submit(page, 'Start'))).finished();
  await shows(fact(page, 'Issue'), '#1 The <b>total</b> is wrong');

  await press(page, 'Publish');
  await started(page, api, () => submit(page, 'Publish', { 'Git workflow': 'draft' }));

  await shows(fact(page, 'Pull request'), '#3');
  expect(await repo.pullRequests()).toMatchObject([
    { draft: true, body: expect.stringContaining('Closes #1') },
  ]);
});
