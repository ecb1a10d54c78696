import { startGitea } from '../support/gitea';
import { sharedStack } from '../support/stack';
import { madeUpToken } from '../support/tokens';
import { sh, startWorkflow } from '../support/workflow';
import {
  choose,
  expectAccessible,
  fact,
  fill,
  lists,
  press,
  shows,
  started,
  submit,
  useBrowser,
} from './browser';

const { open } = useBrowser();

test('an issue is found in the start dialog, and the work is published afterwards', async () => {
  const api = await (await sharedStack()).newWorkspace();
  await using gitea = await startGitea();
  const repo = await (await gitea.user('ann')).repo('shop');
  await repo.project(api);
  for (const title of ['The <b>total</b> is wrong', 'The cart is slow']) await repo.issue(title);
  const page = await open(api, '/tasks');

  await press(page, 'New task');
  await choose(page, 'A plain task');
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

test.each([
  ["a change to the CI's files", 'echo a > .gitlab-ci.yml', 'Publish', 'Publish'],
  ['a fixture', `echo ${madeUpToken()} > fixture.txt`, 'Pass as fixtures', 'Pass and publish'],
])('%s is held back, and published by a person', async (_, script, opens, confirms) => {
  const api = await (await sharedStack()).newWorkspace();
  const run = await api.start(script, { gitWorkflow: 'branch' });
  const { commit } = await run.finished();
  const page = await open(api, `/runs/${run.id}`);
  await shows(page, 'Nothing was pushed');

  await press(page, opens);
  await expectAccessible(page);
  const published = await started(page, api, () => submit(page, confirms));

  expect(await published.finished()).toMatchObject({
    status: 'succeeded',
    commit,
    branch: expect.any(String),
  });
});

test("an approval names the CI's files that the work changes", async () => {
  const api = await (await sharedStack()).newWorkspace();
  const run = await startWorkflow(
    api,
    `
    work: ${sh('echo a | tee a.js Jenkinsfile', 'next: ask')}
    ask: { kind: human, next: done }
    done: { kind: end }`,
  );
  await run.at('ask');

  const page = await open(api, '/approvals');

  await lists(page.getByRole('note').getByRole('listitem'), ['Jenkinsfile']);
  await expectAccessible(page);
});
