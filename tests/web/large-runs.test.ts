import { PAUSE } from '../support/api';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';
import { choose, field, lists, press, shows, useBrowser } from './browser';

jest.setTimeout(20 * 60_000);

const MAX_ELEMENTS = 2500;

const { open } = useBrowser();
let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const expectBounded = async (page) => expect(await page.locator('*').count()).toBeLessThan(MAX_ELEMENTS);
const scrollTo = (list, share) =>
  list.evaluate((box, share) => box.scrollTo(0, box.scrollHeight * share), share);

test('a log of 200,000 lines is scrolled and searched with a bounded DOM', async () => {
  const run = await api.start("seq -f 'line %g' 200000");
  const page = await open(api, `/runs/${run.id}`);
  const log = page.getByRole('log');
  await run.finished();
  await shows(log, /^line 200000$/);
  await expectBounded(page);

  await scrollTo(log, 0.5);
  await shows(log, /^line (99|100)\d{3}$/);
  await expectBounded(page);
  await scrollTo(log, 0);
  await shows(log, /^line 1$/);
  await field(page, 'Search the log').fill('line 123456');
  await lists(log.locator('[data-event] > div'), ['line 123456']);
});

test('a tree of 1,000 steps has a bounded DOM in every view', async () => {
  const run = await startWorkflow(
    api,
    '\n  count: { kind: gate, if: nodes.count.visits == 999, maxVisits: 1000, next: { failed: count } }',
    { title: 'Long' },
  );
  await until('the workflow to end', async () => (await run.read()).finishedAt, 15 * 60);
  const page = await open(api, `/runs/${run.id}`);

  for (const view of ['Tree', 'Waterfall']) {
    await choose(page, view);
    await page.getByRole('treeitem').first().waitFor();
    // The list has its full height only once it has measured its rows.
    await until(`the last step of the ${view}`, async () => {
      await scrollTo(page.getByRole('tree'), 1);
      return page.getByRole('tree').getByText('#1000').isVisible();
    });
    await expectBounded(page);
  }
  await page.getByRole('treeitem').last().click();
  await choose(page, 'Attempts');
  await shows(page, 'Attempt 1000');
  await expectBounded(page);
  await press(page, 'Close the inspector');
  await press(page, 'Topology');
  await shows(page, 'count #2');
  await expectBounded(page);

  await page.goto('/runs');
  await press(page, 'Steps of Long');
  await shows(page, '#10');
  await expectBounded(page);
});

test('ten tabs share one stream, and stay live after the tab that held it is closed', async () => {
  const run = await (await api.start(`${PAUSE}; echo once; ${PAUSE}; echo twice`)).paused();
  const first = await open(api, '/tasks');
  await shows(first, 'A task');
  const streams = [];
  first.context().on('request', (request) => request.url().endsWith('/changes') && streams.push(request));
  const tabs = [];
  while (tabs.length < 10) {
    tabs.push(await first.context().newPage());
    await tabs.at(-1).goto(`/runs/${run.id}`);
  }
  const allShow = (text) => Promise.all(tabs.map((tab) => shows(tab.getByRole('log'), text)));

  await run.resume();
  await allShow('once');
  expect(streams).toHaveLength(0);
  await first.close();
  await run.resume();
  await allShow('twice');
  expect(streams).toHaveLength(1);
});
