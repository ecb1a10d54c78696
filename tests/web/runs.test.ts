import { readFile } from 'node:fs/promises';
import { PAUSE } from '../support/api';
import { sharedStack } from '../support/stack';
import { sh, startWorkflow } from '../support/workflow';
import {
  button,
  choose,
  expectAccessible,
  field,
  lists,
  paramsOf,
  press,
  shows,
  useBrowser,
} from './browser';

const { open } = useBrowser();
let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

test('the timeline is live, keeps its filters in the URL, and opens a workflow into steps and logs', async () => {
  const page = await open(api, '/runs');
  const titles = page.locator('[data-run] a');
  await shows(page, 'Welcome to Runtree');
  const project = await api.project();
  await api.start('exit 1', { project, title: 'Broken build' });
  await startWorkflow(api, `\n  greet: ${sh('echo hello there')}`, { project, title: 'Nightly' });
  await lists(titles, ['Nightly', 'Broken build']);

  await press(page, 'Steps of Nightly');
  await press(page, 'Log of greet');
  await shows(page.getByRole('log'), 'hello there');
  await expectAccessible(page);
  await press(page, 'Steps of Nightly');

  await press(page, 'Status');
  await page.getByRole('menuitemcheckbox', { name: 'Failed' }).click();
  await page.keyboard.press('Escape');
  await page.locator('button:focus', { hasText: 'Status' }).waitFor();
  await page.keyboard.press('/');
  await page.keyboard.type('BUILD');
  await page.waitForURL(/search=BUILD/);
  await page.reload();
  await lists(titles, ['Broken build']);
  expect(paramsOf(page)).toEqual({ status: 'failed', search: 'BUILD' });
  expect(await field(page, 'Search runs').inputValue()).toBe('BUILD');
  expect(await page.locator('[data-run]').innerText()).toMatch(
    /command failed\s+shop\s+Agent\s+Manual · api\s+#1\s+[\d.]+m?s/,
  );
});

test('a log follows its tail, has colours, is searched and downloaded, and remembers its verbosity', async () => {
  const run = await api.start(
    `seq -f 'line %g' 500; printf '\\033[31mred\\033[0m\\n'; ${PAUSE}; echo the end`,
  );
  const page = await open(api, `/runs/${run.id}`);
  const log = page.getByRole('log');
  await run.paused();
  await shows(log, 'paused');
  expect(await log.getByText('red', { exact: true }).evaluate((span) => getComputedStyle(span).color)).toBe(
    'rgb(189, 33, 48)',
  );

  await log.hover();
  await page.mouse.wheel(0, -100_000);
  await shows(log, /^line 1$/);
  await run.resume();
  await shows(page.locator('header'), 'Succeeded');
  expect(await log.getByText(/^line 1$/).count()).toBe(1);
  await press(page, 'Follow the tail');
  await shows(log, 'the end');

  await field(page, 'Search the log').fill('LINE 50');
  await lists(log.locator('[data-event] > div'), ['line 50', 'line 500']);
  const download = page.waitForEvent('download');
  await page.getByRole('link', { name: 'Download the log' }).click();
  expect((await readFile(await (await download).path(), 'utf8')).match(/line \d+$/gm)).toHaveLength(500);

  await choose(page, 'Quiet');
  await press(page, 'Debug mode');
  await page.goto('/runs');
  await press(page, 'Log of A task');
  await log.locator('[data-event=lifecycle]').first().waitFor();
  expect(await log.locator('[data-event=output]').count()).toBe(0);
  expect(await button(page, 'Debug mode').getAttribute('aria-pressed')).toBe('true');
});
