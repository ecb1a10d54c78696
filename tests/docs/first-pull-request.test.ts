// Follows the guide, with the commands that the page itself holds. TAKE_PICTURES=1 also renews its pictures.
import { CART, FIX, TEST } from '../support/cart';
import { CLI } from '../support/cli';
import { startGitea } from '../support/gitea';
import { bash, say, scriptedModel } from '../support/model';
import { Stack } from '../support/stack';
import { workflowHandle } from '../support/workflow';
import { button, lists, shows, useBrowser } from '../web/browser';
import { picture } from './picture';
import { Reader } from './reader';

const SUMMARY = 'The total now stops at zero. I added a test for a coupon that is larger than the cart.';
const AGENT = [bash(`${FIX}; ${TEST}`), say(SUMMARY)];

const { visit } = useBrowser();

test('the guide leads from a first start to a merged pull request', async () => {
  await using gitea = await startGitea();
  const owner = await gitea.user('acme');
  const repo = await owner.repo('shop', CART, { isPrivate: false });
  await using stack = await new Stack().up(CLI, { sample: true });
  const reader = new Reader('docs/guides/first-pull-request.md', stack.env, {
    'https://gitea.example.com': gitea.url,
    'http://127.0.0.1:7420': stack.record.url,
  });

  // These two would change the checkout and npm's global folder. The stack and the reader's PATH stand for them.
  expect(reader.next('sh')).toBe('npm start');
  reader.sees(stack.printed);
  expect(reader.next('sh')).toBe('npm link');
  const page = await visit(/\S+\/sign-in#\S+/.exec(stack.printed)[0]);
  await shows(page, 'Welcome to Runtree');
  await picture(page, 'first-start');

  // The secret keeps the scripted model's address, and only the page's command gives it the right key.
  await using model = await scriptedModel(stack.admin, AGENT);
  await stack.admin.post('/secrets', { name: 'ANTHROPIC_API_KEY', value: 'not-yet-the-key' });
  await reader.run('secret set', { typing: model.key });
  await reader.run('projects add', { typing: owner.token });

  await reader.run('run --workflow change');
  const [started] = (await stack.admin.get('/runs?parentRunId=none')).items;
  const { commit } = await workflowHandle(stack.admin, started).at('review');
  expect(model.userText()).toContain("A large coupon makes the cart's total negative.");
  expect(await repo.all('/branches')).toMatchObject([{ name: 'main' }]);

  await reader.run('approvals');
  await page.getByRole('link', { name: 'Approvals' }).click();
  // The sample's approval waits here too.
  await button(page.getByRole('article', { name: 'sample' }), 'Approve').click();
  await button(page, 'Clear decided').click();
  await lists(page.getByRole('article').locator('footer button'), ['Reject', 'Rework', 'Approve']);
  for (const text of ['The new tests fail without', SUMMARY, 'Math.max']) {
    await shows(page.getByRole('article'), text);
  }
  await picture(page, 'first-approval');
  await reader.run('decide');

  await reader.run('tree -f');
  const [pullRequest] = await repo.pullRequests();
  expect(pullRequest).toMatchObject({ title: 'Keep the total from going negative', head: { sha: commit } });
  expect(pullRequest.body).toMatch(
    /new tests fail without.*`admin` chose `approve`.*now stops at zero.*Cost: \$/s,
  );
  expect(await repo.statuses(commit)).toMatchObject([{ name: 'runtree/verified', state: 'success' }]);
  await repo.merge(pullRequest.number);

  expect(await repo.pullRequests()).toMatchObject([{ merged: true }]);
  expect(await repo.read('cart.js', 'main')).toContain('return Math.max(sum - coupon, 0);');
  expect(reader.blocks).toEqual([]);
  const forgePage = await visit(pullRequest.html_url);
  await shows(forgePage, SUMMARY);
  await picture(forgePage, 'first-pull-request', {
    width: 760,
    height: 900,
    from: 'h1',
    to: '.timeline-item.comment',
  });
}, 300_000);
