import { join, login, newEmail, PASSWORD, statusOf } from '../support/people';
import { sharedStack } from '../support/stack';
import { daysAgo, storeRuns } from '../support/usage';
import { startWorkflow } from '../support/workflow';
import {
  button,
  choose,
  expectAccessible,
  field,
  lists,
  PHONE,
  press,
  shows,
  submit,
  useBrowser,
} from './browser';

const { visit, open } = useBrowser();
let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const heading = (page, name) => page.getByRole('heading', { name, exact: true }).waitFor();

async function copied(page, label) {
  const value = await field(page, label).inputValue();
  await press(page, 'Done');
  return value;
}

test('an admin invites someone, who joins, forgets the password, comes back and is removed', async () => {
  const email = newEmail('ann');
  const admin = await open(api, '/settings/members');
  await press(admin, 'Invite someone');
  await submit(admin, 'Make a link', { 'E-mail': email, Name: 'ann' });
  await field(admin, 'Invitation link').waitFor();
  await expectAccessible(admin);
  const link = await copied(admin, 'Invitation link');

  const ann = await visit(link);
  await field(ann, 'Choose a password').fill('short');
  await press(ann, 'Join');
  await shows(ann, 'Must be at least 12 characters');
  await expectAccessible(ann);
  await field(ann, 'Choose a password').fill(PASSWORD);
  await press(ann, 'Join');
  await heading(ann, 'Today');

  await press(admin, 'Reset the password of ann');
  await submit(admin, 'Make a link');
  const reset = await visit(await copied(admin, 'Link to a new password'));
  await field(reset, 'New password').fill('a second password');
  await press(reset, 'Save and sign in');
  await heading(reset, 'Today');
  await heading(ann, 'Sign in to Runtree');
  await field(ann, 'E-mail').fill(email);
  await field(ann, 'Password').fill('a second password');
  await press(ann, 'Sign in');
  await heading(ann, 'Today');

  await press(admin, 'Remove ann');
  await submit(admin, 'Remove');
  await heading(ann, 'Sign in to Runtree');
  await ann.goto(link);
  await heading(ann, 'This invitation does not work');

  await admin.goto('/settings/audit');
  await shows(admin, 'Remove a member: ann');
  await expectAccessible(admin);
});

test('the first admin sets a password, makes a token, and a copy of the cookie dies with signing out', async () => {
  const email = newEmail();
  const page = await open(api, '/settings/account');
  await press(page, 'Set an e-mail address and a password');
  await submit(page, 'Save', { 'E-mail': email, Password: PASSWORD });
  await button(page, 'Change the password').waitFor();
  await expectAccessible(page);
  expect((await login(api, { email, password: PASSWORD })).status).toBe(201);

  await page.goto('/settings/tokens');
  await press(page, 'Create a token');
  await submit(page, 'Create', { Name: 'ci', Role: 'viewer' });
  const { api: script } = await login(api, { token: await copied(page, 'Token') });
  expect((await script.get('/me')).role).toBe('viewer');
  await expectAccessible(page);
  await press(page, 'Revoke ci');
  await submit(page, 'Revoke');
  await button(page, 'Revoke ci').waitFor({ state: 'detached' });
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect(await statusOf(script)).toBe(401);

  const cookies = await page.context().cookies();
  await press(page, 'Sign out');
  await heading(page, 'Sign in to Runtree');
  await page.context().addCookies(cookies);
  expect((await page.request.get('/api/v1/me')).status()).toBe(401);
});

test('every tab follows a switch of workspace', async () => {
  const name = `team-${Date.now()}`;
  const { workspace: first } = await api.get('/me');
  await api.task('true', { title: 'Of the first' });
  const page = await open(api, '/settings/account');
  const tab = await page.context().newPage();
  await tab.goto('/tasks');
  await shows(tab, 'Of the first');

  await press(page, 'Create a workspace');
  await submit(page, 'Create', { Name: name });
  await button(tab, `Workspace: ${name}`).waitFor();
  await press(page, `Workspace: ${name}`);
  await page.getByRole('menuitemradio', { name: first.name }).click();

  await button(tab, `Workspace: ${first.name}`).waitFor();
});

test('a viewer is offered nothing that would be refused, until the role changes', async () => {
  const run = await startWorkflow(api, '\n  ask: { kind: human, next: done }\n  done: { kind: end }');
  const task = await api.task('true');
  const [workflow] = (await api.get('/workflows')).items;
  const trigger = await api.post('/triggers', { kind: 'webhook', taskId: task.id });
  await api.post('/profiles', { name: 'usual', agent: 'claude' });
  await api.post('/channels', {
    name: 'alerts',
    kind: 'slack',
    enabled: false,
    credentials: { url: api.url },
  });
  await run.at('ask');
  const val = await join(api, 'val', 'viewer');
  const page = await visit(`${api.url}/runs`, { signIn: { email: val.email, password: PASSWORD } });
  const refused = [];
  page.on('response', (response) => response.status() === 403 && refused.push(response.url()));
  const CHANGING =
    /^(new|add|edit|remove|delete|start|run$|run now|save|cancel|replay|restart|archive|approve|review|pause|rotate|replace|publish|follow)\b/i;

  for (const [path, text] of [
    [`/runs/${run.id}`, 'ask'],
    ['/tasks', 'A task'],
    [`/tasks/${task.id}`, 'Notes'],
    ['/approvals', 'Nothing waits for you'],
    ['/workflows', workflow.name],
    [`/workflows/${workflow.id}`, 'kind'],
    ['/triggers', 'A task'],
    [`/triggers/${trigger.id}`, 'A task'],
    ['/settings/channels', 'alerts'],
    ['/settings/engines', 'local'],
    ['/settings/profiles', 'usual'],
    ['/settings/projects', 'shop'],
  ]) {
    await page.goto(path);
    await shows(page.locator('main'), text);
    const offered = page
      .getByRole('button', { name: CHANGING })
      .or(page.getByRole('link', { name: CHANGING }));
    expect([
      path,
      await offered.evaluateAll((all) => all.map((each) => each.ariaLabel ?? each.innerText)),
    ]).toEqual([path, []]);
  }
  expect(await field(page, 'Settings').innerText()).not.toMatch(/Secrets|Members|Audit/);
  expect(refused).toEqual([]);

  await api.patch(`/members/${val.id}`, { role: 'admin' });
  await button(page, 'Add a project').waitFor();
});

test('the usage page compares agents, marks what has no price, and is read with the keyboard', async () => {
  const page = await open(api, '/usage', { timezoneId: 'UTC' });
  await shows(page, 'No agent has run in this time');
  const days = Array.from({ length: 20 }, (_, day) => day + 2);
  await storeRuns(stack, api, await api.project(), [
    ...days.map((day) => ({ usd: 1 + (day % 4), seconds: 300 + 20 * day, at: daysAgo(day) })),
    { usd: 2, status: 'failed' },
    { agent: 'qwen', model: 'acme-coder', unpriced: true, at: daysAgo(1) },
  ]);
  await storeRuns(stack, api, await api.project(undefined, { name: 'docs' }), [
    { agent: 'codex', model: 'gpt-5', usd: 0.5, seconds: 90 },
  ]);
  await page.reload();
  const cellsOf = (name) => page.getByRole('row', { name }).getByRole('cell');
  const chart = page.getByRole('slider');

  await lists(cellsOf('Claude Code'), ['21', '95%', '8m 40s', '$52.00', '$2.60']);
  await lists(cellsOf('Qwen Code'), ['1', '100%', '1m', 'unpriced', 'unpriced']);
  await chart.press('ArrowLeft');
  expect(await chart.getAttribute('aria-valuetext')).toMatch(
    /: unpriced · 1 run, 1 succeeded, 0 failed, 1 unpriced$/,
  );
  await expectAccessible(page);
  await choose(page, 'Time');
  await choose(page, '7 days');
  await shows(page.getByLabel('Totals'), '> $15.50');

  const phone = await open(api, '/usage', PHONE);
  await shows(phone, 'By agent');
  await expectAccessible(phone);
  await phone.goto('/settings/members');
  await shows(phone, 'joined');
  await expectAccessible(phone);
});
