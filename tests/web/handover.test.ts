import { startWithPeople } from '../support/forges';
import { sharedStack } from '../support/stack';
import {
  expectAccessible,
  fact,
  field,
  fill,
  lists,
  PHONE,
  press,
  shows,
  started,
  submit,
  useBrowser,
} from './browser';

const { open } = useBrowser();
let world, api, repo, project;
beforeAll(async () => {
  world = await startWithPeople('github');
  api = await (await sharedStack()).newWorkspace();
  repo = await world.newRepo();
  project = await repo.as(world.bot).project(api, { verify: { test: 'sleep 600' } });
});
afterAll(async () => {
  for (const { id } of (await api.get('/triggers')).items) await api.send('DELETE', `/triggers/${id}`);
  for (const { id } of await api.all('/runs?parentRunId=none')) await api.send('POST', `/runs/${id}/cancel`);
  await world.forge[Symbol.asyncDispose]();
});

test('issues are found by their label, ticked, previewed and started', async () => {
  const issues = {
    'Export the totals as CSV': 'Depends on #2',
    'Round the totals': '',
    'Charge tax': 'Depends on #4',
  };
  for (const [title, body] of Object.entries(issues)) {
    await repo.label(await repo.issue(title, body), 'ready');
  }
  await repo.issue('Choose the tax rates');
  const page = await open(api, '/tasks', { timezoneId: 'Asia/Tokyo' });

  await press(page, 'New batch');
  await submit(page, 'Start');
  await shows(page, 'Issues: tick at least one');
  await fill(page, { Label: 'ready', 'Budget ($)': '40', 'Ready by': '7:30', 'Once approved': 'merge' });
  await press(page, 'Tick all 3');
  await press(page, 'Preview');

  await lists(field(page, 'Order').getByRole('listitem'), [
    '#2 Round the totals',
    '#1 Export the totals as CSV · after #2',
  ]);
  await shows(field(page, 'Skipped'), 'It depends on #4, which is open and not in the batch.');
  await expectAccessible(page);
  const run = await started(page, api, () => submit(page, 'Start'));
  expect((await run.read()).spec).toMatchObject({
    ...{ budgetUsd: 40, land: 'merge', readyBy: expect.stringMatching(/T22:30:00/) },
    items: [{ key: '2' }, { key: '1' }],
  });
});

test("a task's subtasks are started as a batch, on a phone", async () => {
  const parent = await api.task('All of it', { project, title: 'Billing' });
  for (const title of ['First', 'Second']) {
    await api.task('true', { project, title, parentTaskId: parent.id });
  }
  const page = await open(api, `/tasks/${parent.id}`, PHONE);

  await press(page, 'Run as a batch');
  await press(page, 'Preview');
  await lists(field(page, 'Order').getByRole('listitem'), ['First', 'Second']);
  await expectAccessible(page);
  const run = await started(page, api, () => submit(page, 'Start'));

  expect(await run.read()).toMatchObject({
    title: 'Billing',
    spec: { items: [{ key: 'first' }, { key: 'second' }] },
  });
});

test('a schedule is given a batch, and an edit keeps the settings that have no field', async () => {
  const page = await open(api, '/triggers');
  await press(page, 'New trigger');
  await fill(page, {
    Cron: '0 22 1 1 *',
    Starts: 'batch',
    'Issues labelled': 'night',
    'Ready by': '07:30',
    'Budget ($)': '40',
  });
  await field(page, project.name).check();
  await submit(page, 'Create');
  await shows(fact(page, 'Starts'), 'A batch of the issues labelled night');
  const [{ id, batch }] = (await api.get('/triggers')).items;
  await api.patch(`/triggers/${id}`, { batch: { ...batch, verify: { lint: 'true' } } });
  await shows(fact(page, 'Verifies'), 'lint: true');

  await press(page, 'Edit');
  await submit(page, 'Save', { 'Ready by': '', 'Once approved': 'merge' });
  await shows(fact(page, 'Lands'), 'merge');

  const saved = await api.get(`/triggers/${id}`);
  expect(saved.batch).toEqual({ label: 'night', land: 'merge', verify: { lint: 'true' } });
  expect(saved.overrides).toEqual({ budget: { usd: 40 } });
});
