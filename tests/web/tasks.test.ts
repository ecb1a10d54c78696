import { PAUSE } from '../support/api';
import { bash, refusal, say, scriptedModel, write } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import {
  button,
  choose,
  expectAccessible,
  fact,
  field,
  fill,
  lists,
  placeholderOf,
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

test('an empty install leads from a key and a repository to a run, which can be followed up', async () => {
  const replies = ({ prompt }) =>
    prompt.includes('And another')
      ? [write('two.txt', 'two'), say('Added too.')]
      : [bash(`echo one | tee one.txt; (${PAUSE}) > /dev/null`), say('Added **one**.')];
  await using model = await scriptedModel(await stack.newWorkspace(), replies);
  const page = await open(api, '/');
  await shows(page, 'Welcome to Runtree');
  await expectAccessible(page);

  await press(page, 'Add a key');
  await submit(page, 'Store', { Value: model.key, 'Base URL': model.url });
  await press(page, 'Add a repository');
  await submit(page, 'Save', { Repository: makeRepo().path });
  await page.getByRole('img', { name: 'Done' }).nth(1).waitFor();
  await press(page, 'Start a task');
  await choose(page, 'A plain task');
  await fill(page, { Prompt: 'Add a file\nwith one line', Model: 'claude-sonnet-4-6', Reasoning: 'high' });
  await expectAccessible(page);
  const first = await started(page, api, () => submit(page, 'Start'));

  await shows(fact(page, 'Cost'), '$0.003');
  await shows(page.locator('header'), 'Running');
  first.container = await first.findContainer();
  await first.resume();
  await shows(page.locator('header'), 'Succeeded');
  expect(await first.read()).toMatchObject({
    title: 'Add a file',
    spec: { agent: 'claude', model: 'claude-sonnet-4-6', reasoning: 'high' },
    triggerContext: { channel: 'web' },
  });
  await lists(fact(page, 'Cost'), ['$0.0075']);
  const call = page.locator('[data-event=tool_call]');
  expect(await call.locator('pre').count()).toBe(0);
  await call.getByRole('button').click();
  await lists(call.locator('pre').last(), ['one']);
  await expectAccessible(page);

  await field(page, 'Message').fill('And another');
  const second = await started(page, api, () => press(page, 'Send'));
  await choose(page, 'Changes');
  await lists(page.locator('.diff-code'), ['two']);
  await press(page, 'With earlier runs');
  await lists(page.locator('.diff-code'), ['one', 'two']);
  await expectAccessible(page);
  await press(page, 'Input');
  await shows(page.getByRole('dialog'), (await second.read()).imageReason);
  expect((await second.read()).followUpOfRunId).toBe(first.id);
});

test('edit and restart opens with everything, keeps the project and the issue, and adds an attempt', async () => {
  const issue = { number: 12, title: 'Closed long ago' };
  const attachment = await api.post('/attachments?name=trace.txt', Buffer.from('trace'));
  const settings = {
    issue,
    title: 'Mend it',
    notes: 'Tried twice',
    limits: { cpus: 1 },
    attachmentIds: [attachment.id],
  };
  const failed = await api.start('exit 3', settings);
  const page = await open(api, `/tasks/${failed.taskId}`);

  await press(page, 'Edit & restart');
  const dialog = page.getByRole('dialog');
  const values = await Promise.all(
    ['Title', 'Prompt', 'Agent', 'Notes', 'CPUs'].map((label) => field(dialog, label).inputValue()),
  );
  expect(values).toEqual(['Mend it', 'exit 3', 'command', 'Tried twice', '1']);
  expect(await field(dialog, 'Project').isDisabled()).toBe(true);
  expect(await field(dialog, 'Issue').locator(':checked').innerText()).toBe('#12 Closed long ago');
  await dialog
    .locator('[type=file]')
    .setInputFiles({ name: 'plan ü.md', mimeType: 'text/plain', buffer: Buffer.from('plan') });
  await shows(dialog, 'plan ü.md');
  const mended = await started(page, api, () => submit(page, 'Save and start', { Prompt: 'echo mended' }));

  await shows(page.getByRole('log'), 'mended');
  expect(await api.get(`/tasks/${failed.taskId}`)).toMatchObject({
    ...settings,
    prompt: 'echo mended',
    attachmentIds: [attachment.id, expect.any(String)],
  });
  expect((await failed.read()).spec.prompt).toBe('exit 3');
  await mended.finished();

  await page.goBack();
  await button(page, 'Run again').waitFor();
  await lists(page.getByRole('region', { name: 'Run history' }).getByText(/^#\d$/), ['#2', '#1']);
  await expectAccessible(page);
  await press(page, 'Edit & run');
  await started(page, api, () => submit(page, 'Save and start', { Issue: '' }));
  expect((await api.get(`/tasks/${failed.taskId}`)).issue).toBeNull();
});

test('a run is cancelled, restarted as it was, and replayed with another prompt', async () => {
  const run = await api.start(PAUSE);
  const page = await open(api, `/runs/${run.id}`);
  await shows(page.getByRole('log'), 'paused');
  expect(await page.getByRole('link', { name: 'Temporal' }).getAttribute('href')).toMatch(
    `/namespaces/default/workflows/${run.id}`,
  );
  await press(page, 'Cancel');
  await submit(page, 'Cancel the run');
  await shows(page.locator('header'), 'Cancelled');

  await press(page, 'Replay');
  const replay = await started(page, api, () => submit(page, 'Replay', { Prompt: 'exit 7' }));
  await shows(page.getByRole('alert'), /Command failed.*7.*correct the script/);
  expect((await replay.read()).replayOfRunId).toBe(run.id);

  await page.getByRole('link', { name: '#2 of its task' }).click();
  const restart = await started(page, api, () => press(page, 'Restart'));
  expect(await restart.cancel()).toMatchObject({ attempt: 3, spec: { prompt: PAUSE } });
});

test('a task takes notes and subtasks, and a refused start keeps what was typed', async () => {
  const task = await api.task('true', { title: 'Parent' });
  const page = await open(api, '/tasks');
  await shows(page, 'Parent');
  await expectAccessible(page);
  await page.getByRole('link', { name: 'Parent' }).click();
  await press(page, 'Edit the notes');
  await submit(page, 'Save', { Notes: 'Mind the *cache*' });
  await lists(page.getByRole('region', { name: 'Notes' }).locator('em'), ['cache']);

  await press(page, 'New subtask');
  await field(page.getByRole('dialog'), 'Prompt').press('Escape');
  await press(page, 'New subtask');
  for (const [answer, dialogsLeft] of [
    ['dismiss', 1],
    ['accept', 0],
  ]) {
    await fill(page, { Prompt: 'A long thought' });
    const asked = page.waitForEvent('dialog').then((question) => question[answer]());
    await Promise.all([asked, page.keyboard.press('Escape')]);
    expect(await page.getByRole('dialog').count()).toBe(dialogsLeft);
  }

  await press(page, 'New subtask');
  await submit(page, 'Start', { Title: 'Child', Prompt: 'echo child', Agent: 'qwen' });
  await shows(page.getByRole('alert'), 'qwen has no default model');
  expect(await field(page, 'Model').getAttribute('aria-invalid')).toBe('true');
  await started(page, api, () => submit(page, 'Start', { Agent: 'command' }));

  await page.goBack();
  await shows(page.getByRole('region', { name: 'Subtasks' }), 'Child');
  expect((await api.get(`/tasks?parentTaskId=${task.id}`)).items).toMatchObject([{ prompt: 'echo child' }]);
});

test("a task starts with a profile's agent, shows a model without a price, and leads to the attempt after a limit", async () => {
  await using model = await scriptedModel(api, ({ model }) =>
    model === 'claude-sonnet-4-6' ? [refusal(429, 'Slow down')] : [say('Done')],
  );
  const spare = await api.post('/profiles', { name: 'spare', agent: 'claude', model: 'home-made' });
  const { id: profileId } = await api.post('/profiles', {
    name: 'main',
    agent: 'claude',
    model: 'claude-sonnet-4-6',
    limits: { retrySeconds: 0, memoryMb: 2048 },
    budget: { tokens: 900_000 },
    onLimit: { action: 'fallback', profileId: spare.id },
  });
  await api.project();
  const page = await open(api, '/tasks');

  await press(page, 'New task');
  await choose(page, 'A plain task');
  await fill(page, { Prompt: 'Go', Profile: profileId });
  const placeholders = ['Budget ($)', 'Budget (tokens)', 'Memory (MB)'].map((label) =>
    placeholderOf(page, label),
  );
  expect(await Promise.all(placeholders)).toEqual(['No limit', '900000', '2048']);
  const run = await started(page, api, () => submit(page, 'Start'));
  await page.getByRole('link', { name: 'Open the attempt that took over' }).click();

  await lists(fact(page, 'Profile'), ['spare']);
  await lists(fact(page, 'Cost'), ['unpriced']);
  expect(await api.get(`/tasks/${run.taskId}`)).toMatchObject({ profileId, agent: null });
  expect(model.requests.at(-1).model).toBe('home-made');

  for (const [values, budget] of [
    [{}, { tokens: expect.any(Number) }],
    [{ Budget: 'lift' }, {}],
  ]) {
    await press(page, 'With another budget');
    const next = await started(page, api, () => submit(page, 'Send', { Prompt: 'More', ...values }));
    expect((await next.cancel()).spec.budget).toEqual(budget);
  }
});
