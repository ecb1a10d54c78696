import { readFileSync } from 'node:fs';
import { startGitea } from '../support/gitea';
import { sharedStack } from '../support/stack';
import { sh, startWorkflow } from '../support/workflow';
import { expectAccessible, shows, useBrowser } from './browser';

const { open } = useBrowser();

test('the approval and the pull request name what was left aside', async () => {
  const stack = await sharedStack();
  const api = await stack.newWorkspace();
  await using gitea = await startGitea();
  const repo = await (await gitea.user('ann')).repo('shop');
  const run = await startWorkflow(
    api,
    `
    work: ${sh('echo idea > idea.txt; git stash -qu -m "<b>@ann</b>"; echo b > a.txt', 'next: ask')}
    ask: { kind: human, next: ship }
    ship: { kind: end, gitWorkflow: pull_request }`,
    { project: await repo.project(api) },
  );
  await run.at('ask');
  const named = 'In stash@{0} (On main: <b>@ann</b>): 1 file changed (+1 -0)';

  const page = await open(api, '/approvals');
  await shows(page, named);
  await expectAccessible(page);
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByText('Download its patch').click(),
  ]);
  expect(readFileSync(await download.path(), 'utf8')).toContain('+idea');
  expect((await stack.cli(['approvals'], { env: { RUNTREE_TOKEN: api.token } })).stdout).toContain(named);

  await run.decide('ask', 'approve');
  await run.finished();
  expect((await repo.pullRequests())[0].body).toContain(`- \`${named}\``);
});
