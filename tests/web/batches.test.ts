import { PAUSE } from '../support/api';
import { startBatch } from '../support/batch';
import { SONNET } from '../support/claude';
import { bash, say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { button, choose, expectAccessible, lists, PHONE, press, shows, submit, useBrowser } from './browser';

jest.setTimeout(300_000);

const { open } = useBrowser();
let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const adds = (name, more = {}) => ({ title: `Add ${name}`, prompt: `echo ${name} > ${name}.txt`, ...more });
const rowOf = (page, name) => page.getByRole('listitem', { name, exact: true });
const tickOf = (page, name) => page.getByRole('checkbox', { name, exact: true });
const ticks = (page) =>
  page
    .getByRole('list', { name: 'Offered items' })
    .locator('> li > div > input')
    .evaluateAll((all) => all.map(({ checked }) => checked));

test('a subset is ticked along its needs, waived by name and landed, on a phone', async () => {
  const remote = makeRepo().clone('--bare');
  const batch = await startBatch(
    api,
    {
      totals: adds('totals'),
      export: adds('export', { needs: ['totals'] }),
      logo: adds('logo'),
      cards: { title: 'Take cards', prompt: "runtree give-up 'No <b>account</b>.'" },
    },
    {
      title: 'Tuesday night',
      project: await api.project(remote.path, { baseBranch: 'main' }),
      land: 'merge',
      verify: { test: 'true', lint: 'false' },
    },
  );
  await batch.approval();

  const page = await open(api, `/runs/${batch.id}`, PHONE);
  await shows(rowOf(page, 'Take cards'), 'No <b>account</b>.');
  await shows(rowOf(page, 'Add export'), 'needs totals');
  await lists(rowOf(page, 'Add logo').getByRole('button'), ['Cancel']);
  await expectAccessible(page);
  for (const view of ['Tree', 'Waterfall']) {
    await choose(page, view);
    await shows(page.getByRole('tree'), 'Add totals');
  }
  await press(page, 'Topology');
  await page.locator('.react-flow__node').first().waitFor();

  await page.getByRole('link', { name: 'Review and decide' }).click();
  const whole = page.getByRole('region', { name: 'All of them together' });
  await whole.scrollIntoViewIfNeeded();
  await shows(whole.locator('.diff-code-insert'), 'export');
  expect(await ticks(page)).toEqual([true, true, true]);
  expect(await button(page, 'Add a comment on line 1').count()).toBe(0);
  await press(page, 'Review Add export');
  await lists(rowOf(page, 'Add export').locator('.diff-code-insert'), ['export']);
  await expectAccessible(page);

  await tickOf(page, 'Add totals').uncheck();
  expect(await ticks(page)).toEqual([false, false, true]);
  await tickOf(page, 'Add export').check();
  await tickOf(page, 'Add logo').uncheck();
  expect(await ticks(page)).toEqual([true, true, false]);
  const land = button(page, 'Verify and land 2 of 3 items on main');
  expect(await land.isDisabled()).toBe(true);
  await tickOf(page, 'Waive lint').check();
  await land.click();
  await shows(page, 'admin chose approve');
  await batch.itemIs('export', 'landed');

  expect(remote.git('ls-tree', '--name-only', 'main').split('\n')).toEqual([
    'a.txt',
    'export.txt',
    'totals.txt',
  ]);
  await button(page, 'Land 1 item on main').waitFor();
  await press(page, 'Reject all');
  await submit(page, 'Reject');
  await batch.itemIs('logo', 'left_out');
});

test('a comment on an item goes to its agent, and a page that has missed the new offer approves nothing', async () => {
  await using model = await scriptedModel(api, ({ prompt }) => [
    bash(
      prompt.includes('In capitals')
        ? 'echo HELLO > greeting.txt'
        : 'test -e greeting.txt || echo hello > greeting.txt',
    ),
    say('Done.'),
  ]);
  const batch = await startBatch(api, {
    greeting: { title: 'Greet', prompt: 'Greet.', agent: 'claude', model: SONNET.model },
    logo: adds('logo'),
  });
  const first = await batch.approval();
  const stale = await open(api, '/runs');
  await stale.route('**/changes', (route) => route.abort());
  await stale.goto('/approvals');
  const land = button(stale.getByRole('article').first(), 'Open a pull request with 2 items');
  await land.waitFor();

  const page = await open(api, '/approvals');
  await press(page, 'Review Greet');
  await button(rowOf(page, 'Greet'), 'Add a comment on line 1').click();
  await page.keyboard.type('In capitals.');
  await press(page, 'Send back with 1 comment: Greet');
  await submit(page, 'Send back with 1 comment');
  const second = await batch.approval(first);
  expect(model.userText(-1)).toMatch(/greeting\.txt.*In capitals\./s);

  await land.click();
  await shows(stale.getByRole('alert'), 'Nothing was approved.');
  await lists(stale.getByRole('list', { name: 'What changed' }).getByRole('listitem'), ['Changed: Greet']);
  await expectAccessible(stale);
  expect(await api.get(`/runs/${second.id}`)).toMatchObject({ status: 'waiting' });
  await batch.cancel();
});

test('one of 200 items is cancelled and retried from its row', async () => {
  const items = Array.from({ length: 200 }, (_, index) => ({
    key: `i${index}`,
    title: `Item ${index}`,
    prompt: PAUSE,
  }));
  const batch = await startBatch(api, items, { concurrency: 1 });
  const page = await open(api, `/runs/${batch.id}`);

  await press(page, 'Cancel Item 199');
  await submit(page, 'Cancel the item');
  await shows(rowOf(page, 'Item 199'), 'Left out');
  await press(page, 'Retry Item 199');
  await shows(rowOf(page, 'Item 199'), 'Waiting');
  await shows(rowOf(page, 'Item 0'), 'Working');
  await batch.cancel();
});
