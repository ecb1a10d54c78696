import { MB } from '../../domain/common/text';
import { formatUsd } from '../../domain/usage/budget';
import { PAUSE } from '../support/api';
import { say, scriptedModel } from '../support/model';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { workflowFile } from '../support/workflow';
import {
  button,
  choose,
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
let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const dialogOf = (page) => page.getByRole('dialog');
const closed = (page) => dialogOf(page).waitFor({ state: 'detached' });
const typed = (page, label) => field(dialogOf(page), label).inputValue();

/** Does what makes the browser ask a question, and answers it. */
async function answering(page, answer, act) {
  await Promise.all([page.waitForEvent('dialog').then((question) => question[answer]()), act()]);
}

async function anotherTab(page, path) {
  const tab = await page.context().newPage();
  await tab.goto(path);
  return tab;
}

describe('what was typed', () => {
  test('stays when another run takes the button away, and can be saved meanwhile', async () => {
    const task = await api.task(PAUSE);
    const page = await open(api, `/tasks/${task.id}`);
    await press(page, 'Edit & run');
    await fill(page, { Prompt: 'A long thought', Title: 'Mine' });

    const run = await api.startAt(`/tasks/${task.id}/runs`);
    await page.locator('header button', { hasText: 'Cancel' }).waitFor();
    await submit(page, 'Save and start');
    await shows(page.getByRole('alert'), 'Attempt #1 of the task is still');
    await api.patch(`/tasks/${task.id}`, { title: 'Theirs' });
    await shows(dialogOf(page), 'Title changed elsewhere');
    await submit(page, 'Save');

    await closed(page);
    expect(await api.get(`/tasks/${task.id}`)).toMatchObject({ prompt: 'A long thought', attempt: 1 });
    await run.cancel();
  });

  test('stays when the empty list that offered the dialog fills', async () => {
    const project = await api.project();
    const page = await open(api, '/tasks');
    await press(page, 'Start a task');
    await choose(page, 'A plain task');
    await fill(page, { Prompt: 'A long thought' });

    await api.task('true', { project, title: "Another's" });
    await shows(page, "Another's");
    await submit(page, 'Save for later');

    await page.getByRole('heading', { name: 'A long thought' }).waitFor();
    await shows(page.locator('header'), 'Never run');
  });

  test('is discarded only after a question, on every way out', async () => {
    await api.task('true', { title: 'Parent' });
    const page = await open(api, '/tasks');
    await page.getByRole('link', { name: 'Parent' }).click();
    await press(page, 'Edit the notes');
    await press(page, 'Close');
    await page.locator('[title="Edit the notes"]:focus').waitFor();
    await press(page, 'Edit the notes');
    await fill(page, { Notes: 'A long thought' });
    const { pathname } = new URL(page.url());
    const back = () => page.evaluate(() => history.back());

    await page.mouse.click(5, 5);
    for (const leave of [
      () => press(page, 'Close'),
      () => press(page, 'Dismiss'),
      () => page.keyboard.press('Escape'),
      () => page.evaluate(() => void setTimeout(() => location.reload())),
      back,
    ]) {
      await answering(page, 'dismiss', leave);
      await until('the same page', () => new URL(page.url()).pathname === pathname);
      expect(await typed(page, 'Notes')).toBe('A long thought');
    }

    await answering(page, 'accept', back);
    await closed(page);
    await page.getByRole('heading', { name: 'Tasks' }).waitFor();
  });

  test('keeps its tab in its workspace when another tab switches, and a draft waits there', async () => {
    const { workspace } = await api.get('/me');
    const task = await api.task('true');
    const page = await open(api, `/tasks/${task.id}`);
    await press(page, 'Edit the notes');
    await fill(page, { Notes: 'A long thought' });
    const editor = await anotherTab(page, '/workflows/new');
    await field(editor, 'Workflow source').pressSequentially('# A draft\n');
    await button(editor, 'Discard').waitFor();

    const name = `team-${Date.now()}`;
    const tab = await anotherTab(page, '/settings/account');
    await press(tab, 'Create a workspace');
    await submit(tab, 'Create', { Name: name });
    await shows(page, `This tab stays in ${workspace.name}`);
    await submit(page, 'Save');
    await closed(page);
    await shows(page.getByRole('region', { name: 'Notes' }), 'A long thought');
    await page.getByRole('link', { name: 'Usage' }).click();
    await button(page, `Workspace: ${name}`).waitFor();

    await press(editor, `Workspace: ${name}`);
    await editor.getByRole('menuitemradio', { name: workspace.name }).click();
    await button(editor, `Workspace: ${workspace.name}`).waitFor();
    await editor.goto('/workflows/new');
    await shows(field(editor, 'Workflow source'), '# A draft');
  });

  test('outlasts the session, while a tab with nothing typed goes to sign in', async () => {
    const task = await api.task('true');
    const page = await open(api, `/tasks/${task.id}`);
    await press(page, 'Edit the notes');
    await fill(page, { Notes: 'A long thought' });
    const idle = await anotherTab(page, '/tasks');
    await shows(idle, 'A task');

    await press(await anotherTab(page, '/tasks'), 'Sign out');
    await shows(page, 'You are signed out');
    await idle.getByRole('heading', { name: 'Sign in to Runtree' }).waitFor();
    await press(idle, 'Use a token');
    await field(idle, 'Token').fill(api.token);
    await press(idle, 'Sign in');
    await shows(idle, 'A task');
    await submit(page, 'Save');

    await closed(page);
    expect((await api.get(`/tasks/${task.id}`)).notes).toBe('A long thought');
  });

  test("in two tabs gets a warning with the other's text, and an untouched form overwrites nothing", async () => {
    const task = await api.task('true', { notes: 'At first' });
    const page = await open(api, `/tasks/${task.id}`);
    const [tab, untouched] = [await anotherTab(page, page.url()), await anotherTab(page, page.url())];
    for (const each of [page, tab, untouched]) await press(each, 'Edit the notes');
    await fill(page, { Notes: 'Mine' });

    await submit(tab, 'Save', { Notes: 'Theirs' });
    await shows(page.getByRole('note'), 'Notes changed elsewhere');
    await page.getByText('See what is saved now').click();
    await lists(page.getByRole('note').locator('pre'), ['Theirs']);
    await expectAccessible(page);
    await submit(page, 'Save');
    await closed(page);
    await submit(untouched, 'Save');
    await closed(untouched);
    expect((await api.get(`/tasks/${task.id}`)).notes).toBe('Mine');

    const profile = await api.post('/profiles', { name: 'usual', agent: 'claude' });
    await page.goto('/settings/profiles');
    await press(page, 'Edit usual');
    await fill(page, { Instructions: 'Be brief' });
    await api.patch(`/profiles/${profile.id}`, { instructions: 'Be thorough' });
    await shows(page.getByRole('note'), 'Instructions changed elsewhere');
  });

  test('into one limit leaves the limits that were saved meanwhile as they are', async () => {
    const task = await api.task('true', { limits: { idleSeconds: 50, pids: 100 } });
    const page = await open(api, `/tasks/${task.id}`);
    await press(page, 'Edit & run');
    await dialogOf(page).locator('summary').last().click();
    await fill(page, { 'Memory (MB)': '512', 'Idle (s)': '', Title: 'Mine' });

    await api.patch(`/tasks/${task.id}`, {
      title: 'Theirs',
      limits: { idleSeconds: 50, timeoutSeconds: 90 },
    });
    await shows(page.getByRole('note'), 'Title changed elsewhere');
    await submit(page, 'Save');
    await closed(page);

    expect((await api.get(`/tasks/${task.id}`)).limits).toEqual({ memoryMb: 512, timeoutSeconds: 90 });
  });
});

test('a subtask is saved without a start, with the files that fit and a title that follows its prompt', async () => {
  const parent = await api.task('true');
  const page = await open(api, `/tasks/${parent.id}`);
  const file = (name, size) => ({ name, mimeType: 'text/plain', buffer: Buffer.alloc(size, 'x') });
  await press(page, 'New subtask');
  await page
    .locator('[type=file]')
    .setInputFiles([file('a.txt', 1), file('big.log', 11 * MB), file('b.txt', 1)]);
  await lists(page.getByRole('alert'), ['big.log was not attached. A file can be at most 10 MB.']);
  await lists(field(page, 'Attachments').getByRole('link'), ['a.txt', 'b.txt']);
  await submit(page, 'Save for later', { Prompt: 'Mend the login\nIt hangs' });

  await page.getByRole('link', { name: 'Mend the login' }).click();
  await page.getByRole('heading', { name: 'Mend the login' }).waitFor();
  const path = new URL(page.url()).pathname;
  expect(await api.get(path)).toMatchObject({
    parentTaskId: parent.id,
    attempt: 0,
    attachmentIds: { length: 2 },
  });
  for (const [values, title] of [
    [{ Prompt: 'Mend the logout' }, 'Mend the logout'],
    [{ Title: 'My own' }, 'My own'],
    [{ Prompt: 'Mend both' }, 'My own'],
    [{ Title: '' }, 'Mend both'],
  ]) {
    await press(page, 'Edit & run');
    await submit(page, 'Save', values);
    await closed(page);
    expect((await api.get(path)).title).toBe(title);
    await page.reload();
  }

  // Release 0.1 cut a title from the web UI at 100 characters.
  await api.patch(path, { prompt: 'x'.repeat(150), title: `${'x'.repeat(99)}…` });
  expect((await api.patch(path, { prompt: 'Shorter' })).title).toBe('Shorter');
});

test('a task shows the run that still works beside its failed replay, and cannot be restarted', async () => {
  const run = await (await api.start(PAUSE)).paused();
  await (await api.startAt(`/runs/${run.id}/replay`, { overrides: { prompt: 'exit 7' } })).finished();
  const page = await open(api, `/tasks/${run.taskId}`);
  const active = field(page, 'Active runs').getByRole('listitem');

  await lists(active, ['Attempt #1 is still running.']);
  await shows(page.locator('header'), 'Running');
  await shows(page.getByRole('region', { name: 'Latest attempt: #2 · Replay of #1' }), 'Command failed');
  await shows(page.getByRole('region', { name: 'Run history' }), 'Prompt: exit 7');
  expect(await page.getByRole('button', { name: /restart/i }).count()).toBe(0);
  expect(await api.send('POST', `/tasks/${run.taskId}/restart`, {})).toMatchObject({
    status: 409,
    body: { nextSteps: [{ action: 'cancel', runId: run.id }] },
  });
  await expectAccessible(page);

  const third = await api.startAt(`/tasks/${run.taskId}/runs`);
  await press(active.filter({ hasText: '#3' }), 'Cancel');
  await submit(page, 'Cancel the run');
  expect((await third.finished()).status).toBe('cancelled');
  await button(page.locator('header'), 'Cancel').waitFor();
  await stack.cli(['cancel', run.taskId], { env: { RUNTREE_TOKEN: api.token } });
  await button(page, 'Restart').waitFor();
  expect((await run.read()).status).toBe('cancelled');
});

test("a task's history tells its runs apart, and its cost shows on a phone and in the list", async () => {
  await using model = await scriptedModel(api, () => [say('Done')]);
  const first = await api.start('Go', { agent: 'claude', model: 'claude-sonnet-4-6' });
  const { totalCostUsd } = await first.finished();
  const page = await open(api, `/tasks/${first.taskId}`, PHONE);
  await lists(fact(page, 'Cost'), [formatUsd(totalCostUsd)]);

  const followUp = await api.startAt(`/runs/${first.id}/follow-up`, { prompt: 'More' });
  const replay = await api.startAt(`/runs/${first.id}/replay`, { overrides: { model: 'home-made' } });
  const total = `> ${formatUsd(totalCostUsd + (await followUp.finished()).totalCostUsd)}`;
  await replay.finished();

  expect(model.requests.map((request) => request.model)).toContain('home-made');
  await lists(fact(page, 'Cost'), [total]);
  await shows(page.locator(`[data-run="${first.id}"]`), /#1.*First run.*claude-sonnet-4-6/);
  await shows(page.locator(`[data-run="${followUp.id}"]`), /#2.*Follow-up of #1.*Prompt: More/);
  await shows(page.locator(`[data-run="${replay.id}"]`), /#3.*Replay of #1.*home-made/);
  await shows(page.locator(`[data-run="${replay.id}"]`), 'unpriced');
  await expectAccessible(page);
  await page.goto('/tasks');
  await shows(page.getByRole('link', { name: 'A task' }), total);
});

test('a double click acts once, even when the answer comes between its clicks', async () => {
  const task = await api.task('true');
  const { id } = await api.post('/workflows', { source: workflowFile('\n  done: { kind: end }\n') });
  const page = await open(api, `/tasks/${task.id}`);
  const sent = [];
  page.on('request', (request) => request.method() === 'POST' && sent.push(request.url().split('/').at(-1)));

  await press(page, 'Archive');
  await page.locator('[title=Unarchive]:enabled').waitFor();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.goto(`/workflows/${id}`);
  expect(sent.filter((name) => name.endsWith('archive'))).toEqual(['archive']);

  await field(page, 'Workflow source').pressSequentially('# Second\n');
  await button(page, 'Save as v2').waitFor();
  // The list of workflows never learns of the new version, as it does not for a moment after each save.
  await page.route(/\/workflows\?/, () => undefined);
  await button(page, 'Save as v2').dblclick();
  await button(page, 'Discard').waitFor({ state: 'detached' });
  await button(page, 'Run').waitFor();
  expect(await button(page, 'Save').isDisabled()).toBe(true);
  expect((await api.get(`/workflows/${id}`)).version).toBe(2);
});

test("the forms that start and replay a workflow keep the order of the file's inputs", async () => {
  await api.project();
  const head =
    'x-shared: &shared { ticket: { default: b } }\ninputs: { summary: { default: a }, <<: *shared, env: { default: c } }';
  await api.post('/workflows', { source: workflowFile('\n  done: { kind: end }', head) });
  const page = await open(api, '/workflows');
  const labels = dialogOf(page).locator('label:has(+ textarea)');

  await press(page, 'Run');
  await lists(labels, ['summary', 'ticket', 'env']);
  await started(page, api, () => submit(page, 'Start'));
  await press(page, 'Replay');
  await lists(labels, ['summary', 'ticket', 'env']);
});
