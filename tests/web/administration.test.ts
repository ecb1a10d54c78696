import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { migrate } from '../../store/migrate';
import { receiver } from '../support/channels';
import { databaseWith, RELEASED } from '../support/earlier-database';
import { join } from '../support/people';
import { makeRepo, Repo, scratch } from '../support/repo';
import { sharedStack } from '../support/stack';
import { addTrigger, saveWorkflow } from '../support/triggers';
import { workflowFile } from '../support/workflow';
import { button, expectAccessible, field, lists, press, shows, submit, useBrowser } from './browser';

const { open } = useBrowser();
let stack, api, shop;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => {
  api = await stack.newWorkspace();
  shop = await api.project();
});
afterEach(async () => {
  for (const path of ['/triggers', '/channels']) {
    for (const { id } of (await api.get(path)).items) await api.send('DELETE', `${path}/${id}`);
  }
});

const cli = (args, options = {}) => stack.cli(args, { ...options, env: { RUNTREE_TOKEN: api.token } });
const namesAt = async (path) => (await api.get(path)).items.map(({ name }) => name).sort();
const nameAndId = ({ name, id }) => `${name} (${id.slice(0, 8)})`;
const addSlack = (url, more = {}) =>
  api.post('/channels', { name: 'alerts', kind: 'slack', credentials: { url }, ...more });

describe('what has stopped working says so', () => {
  test('a channel whose only project is archived, until that limit is lifted', async () => {
    await using slack = await receiver();
    const { id } = await addSlack(slack.url, { projectIds: [shop.id] });
    await api.post(`/projects/${shop.id}/archive`);
    const page = await open(api, '/settings/channels');
    await shows(page, 'Only for shop (archived), so it hears of no new runs');
    await expectAccessible(page);

    await press(page, 'Edit alerts');
    expect(await field(page, 'shop (archived)').isChecked()).toBe(true);
    await field(page, 'shop (archived)').uncheck();
    await submit(page, 'Save');

    await page.getByText('Only for').waitFor({ state: 'detached' });
    expect((await api.get(`/channels/${id}`)).projectIds).toEqual([]);
  });

  test('a channel that breaks after a test', async () => {
    await using slack = await receiver();
    const { id } = await addSlack(slack.url);
    const page = await open(api, '/settings/channels');
    await press(page, 'Send a test');
    await shows(page, 'Test sent');

    slack.faults.push({ answer: [404, 'no_service'] });
    await api.post(`/channels/${id}/test`);

    await shows(page, 'no_service');
    expect(await button(page, 'Test sent').count()).toBe(0);
  });

  test('a trigger whose task or project is archived, or whose workflow has lost its project', async () => {
    const task = await api.task('true', { project: shop });
    const blog = await api.project(undefined, { name: 'blog' });
    const workflow = await saveWorkflow(api, { project: blog });
    const schedule = await addTrigger(api, { kind: 'schedule', every: '52w', taskId: task.id });
    const hook = await addTrigger(api, { kind: 'webhook', workflowId: workflow.id });
    const page = await open(api, '/triggers');
    await shows(page, 'Next ');

    await api.post(`/tasks/${task.id}/archive`);
    await api.post(`/projects/${blog.id}/archive`);
    await lists(page.getByText('Not working'), ['Not working', 'Not working']);
    expect((await hook.read()).problem).toBe('The project blog is archived, so no run starts on it.');
    await page.getByRole('link', { name: 'A task' }).click();
    await shows(page.getByRole('alert'), 'The task "A task" is archived, so no run starts.');
    await press(page, 'Edit');
    await lists(field(page, 'Task').locator(':checked'), ['A task (archived) · shop']);

    await api.post(`/tasks/${task.id}/unarchive`);
    expect((await schedule.read()).problem).toBeNull();
    await api.post('/workflows', { source: `${workflow.source}# Changed\n`, projectId: null });
    expect((await hook.read()).problem).toContain('no longer has a default project');
  });

  test('a project that is over its budget, until that is raised', async () => {
    await api.patch(`/projects/${shop.id}`, { monthlyBudgetUsd: 5 });
    await stack.sql(
      "INSERT INTO spending (project_id, month, usd) VALUES ($1, to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM'), 5.2)",
      [shop.id],
    );
    const page = await open(api, '/settings/projects');
    await shows(page, 'Over budget. Its agents are stopped');
    await expectAccessible(page);
    expect((await cli(['projects'])).stdout).toContain('shop (over budget)');

    await press(page, 'Edit shop');
    await submit(page, 'Save', { 'Monthly budget ($)': '10' });
    await shows(page, '$5.20 of $10.00');
    expect(await page.getByText('Over budget').count()).toBe(0);
  });

  test("a list's filter on an archived project", async () => {
    await api.post(`/projects/${shop.id}/archive`);
    const page = await open(api, `/tasks?projectId=${shop.id}`);
    await shows(page.getByRole('button', { name: /^Project/ }), 'shop (archived)');
  });
});

test("a webhook's example is copied without the clipboard API, runs as it is, and its repeat is logged", async () => {
  const { id: workflowId } = await saveWorkflow(api, { project: shop });
  const page = await open(api, '/triggers', { permissions: ['clipboard-read'] });
  // As on a page that came over plain HTTP. Only the test keeps a way to read what was copied.
  await page.evaluate(() => {
    window.testClipboard = navigator.clipboard;
    delete Navigator.prototype.clipboard;
  });
  async function copy(name) {
    const region = page.getByRole('region', { name });
    await press(region, 'Copy');
    await shows(region, 'Copied');
    const text = await page.evaluate(() => window.testClipboard.readText());
    expect(text).toBe(await region.locator('pre').innerText());
    return text;
  }
  const run = (command, env = {}) =>
    promisify(execFile)('sh', ['-c', command], { env: { PATH: process.env.PATH, ...env } });

  await press(page, 'New trigger');
  await submit(page, 'Create', { Kind: 'webhook', Starts: 'workflow', Workflow: workflowId, Name: 'alerts' });
  const SECRET = await copy('Secret');
  await run(await copy('Example call'));
  await page.getByRole('link', { name: 'Done' }).click();
  await page.getByRole('img', { name: 'Succeeded' }).waitFor();
  const example = await copy('Example call');
  expect(example).toContain(await copy('Address'));
  await run(example, { SECRET });
  await run(example, { SECRET });

  await shows(page.getByRole('region', { name: 'Deliveries' }), 'Repeated 2 times');
  await expectAccessible(page);
  expect((await api.get('/runs?parentRunId=none')).items).toHaveLength(1);
  expect((await cli(['triggers', 'deliveries', 'alerts'])).stdout).toContain('Repeated 2 times');
});

describe('the audit log', () => {
  test('names what a removed member has deleted', async () => {
    const ann = await join(api, 'ann', 'admin');
    const { id: workflowId } = await saveWorkflow(api, { project: shop });
    const hook = await addTrigger(api, { kind: 'webhook', workflowId });
    await api.patch(hook.path, { name: 'renamed' });
    const channel = await addSlack(api.url, { enabled: false });
    const profile = await api.post('/profiles', { name: 'careful', agent: 'claude' });
    for (const path of [hook.path, `/channels/${channel.id}`, `/profiles/${profile.id}`]) {
      await ann.send('DELETE', path);
    }
    await api.send('DELETE', `/members/${ann.id}`);
    const page = await open(api, '/settings/audit');

    await press(page, 'Who');
    await page.getByRole('menuitemcheckbox', { name: 'ann (removed)' }).click();
    await lists(field(page, 'Audit log').getByText(/^(Delete|Remove) a/), [
      'Delete a profile that nothing uses: careful',
      'Remove a channel: alerts',
      'Delete a trigger and its deliveries: renamed',
    ]);
    expect((await api.get('/audit?search=ANN')).items).toContainEqual(
      expect.objectContaining({ actor: 'ann', subjectName: 'careful' }),
    );
  });

  test('of release 0.1 gets those names too', async () => {
    const { url, sql } = await databaseWith(RELEASED);
    const id = randomUUID();
    await sql("INSERT INTO workspaces (id, name) VALUES ($1, 'old')", [id]);
    for (const name of ['first', null, 'second', null]) {
      await sql(
        `INSERT INTO audit_entries (id, workspace_id, actor, channel, action, subject_id, subject_name, details)
         VALUES (gen_random_uuid(), $1, 'ann', 'api', 'Act', $1, $2, '{}')`,
        [id, name],
      );
    }

    await migrate(url);

    const rows = await sql('SELECT subject_name FROM audit_entries ORDER BY position');
    expect(rows.map((row) => row.subject_name)).toEqual(['first', 'first', 'second', 'second']);
  });
});

describe('a name that is taken', () => {
  test('is refused to a project that is added, renamed or brought back', async () => {
    const taken = `is taken by the project ${nameAndId(shop)}`;
    expect(await cli(['projects', 'add', 'shop', shop.repoUrl])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(taken),
    });
    const add = (name) => api.send('POST', '/projects', { name, repoUrl: shop.repoUrl, verify: false });
    const answers = await Promise.all([add('blog'), add('blog')]);
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 409]);

    const page = await open(api, '/settings/projects');
    await press(page, 'Edit blog');
    await submit(page, 'Save', { Name: 'shop' });
    await shows(page.getByRole('alert'), taken);
    expect(await field(page, 'Name').getAttribute('aria-invalid')).toBe('true');

    await api.post(`/projects/${shop.id}/archive`);
    const { body: successor } = await add('shop');
    await expect(api.post(`/projects/${shop.id}/unarchive`)).rejects.toThrow(nameAndId(successor));
  });

  test('is refused to a trigger, and one without a name is refused only if it repeats another', async () => {
    const { id: workflowId, name } = await saveWorkflow(api, { project: shop });
    const add = (...flags) => cli(['triggers', 'add', 'schedule', '--workflow', name, '--json', ...flags]);
    const first = (await add('--every=52w')).json();

    const repeated = await add('--every=52w');
    expect(repeated.stdout + repeated.stderr).toContain(`${nameAndId(first)} has these settings already`);
    const hook = await api.post('/triggers', { kind: 'webhook', workflowId });
    const taken = `is taken by the trigger ${nameAndId(first)}`;
    await expect(api.post('/triggers', { kind: 'webhook', workflowId, name })).rejects.toThrow(taken);
    await expect(api.patch(`/triggers/${hook.id}`, { name })).rejects.toThrow(taken);
    expect(await namesAt('/triggers')).toEqual([name, `${name}-2`]);
  });

  test('is refused to a channel', async () => {
    const first = await addSlack(api.url, { enabled: false });
    await expect(addSlack(api.url, { enabled: false })).rejects.toThrow(
      `is taken by the channel ${nameAndId(first)}`,
    );
  });

  test('does not keep projects and triggers that already share it from being edited', async () => {
    const twin = await api.project();
    const { id: workflowId } = await saveWorkflow(api, { project: shop });
    await addTrigger(api, { kind: 'webhook', workflowId, name: 'shop' });
    const hook = await addTrigger(api, { kind: 'webhook', workflowId, name: 'other' });
    await stack.sql("UPDATE projects SET name = 'shop' WHERE id = $1", [twin.id]);
    await stack.sql("UPDATE triggers SET name = 'shop' WHERE id = $1", [hook.id]);

    expect(await api.patch(`/projects/${twin.id}`, { name: 'shop', image: 'full' })).toMatchObject({
      image: 'full',
    });
    expect(await api.patch(hook.path, { name: 'shop', filter: 'true' })).toMatchObject({ filter: 'true' });
  });

  test('is numbered when the CLI makes the project of a checkout', async () => {
    const { path: source } = makeRepo({ 'flow.yaml': workflowFile('\n  done: { kind: end }') });
    const checkouts = [scratch(), scratch()].map((folder) => new Repo(`${folder}/shop`));
    for (const { path } of checkouts) {
      new Repo(source).git('clone', '.', path);
      new Repo(path).git('remote', 'remove', 'origin');
    }

    const results = await Promise.all(
      checkouts.map(({ path: cwd }) => cli(['workflow', 'run', 'flow.yaml'], { cwd })),
    );

    expect(results).toMatchObject([{ code: 0 }, { code: 0 }]);
    expect(await namesAt('/projects')).toEqual(['shop', 'shop-2', 'shop-3']);
  });
});

describe('a secret', () => {
  test('is removed with a list of what uses it', async () => {
    const env = { KEY: { secret: 'TOKEN' } };
    for (const name of ['TOKEN', 'UNUSED', 'OPENAI_API_KEY']) {
      await api.post('/secrets', { name, value: randomUUID() });
    }
    await api.project(`${api.url}/blog.git`, {
      name: 'blog',
      verify: false,
      credential: { kind: 'token', secret: 'TOKEN' },
    });
    await api.post('/profiles', { name: 'careful', agent: 'claude', env });
    const nodes = `\n  test: { kind: gate, run: 'true', env: ${JSON.stringify(env)}, next: done }\n  done: { kind: end }`;
    await api.post('/workflows', { source: workflowFile(nodes, '', 'check') });
    const uses = [
      'The project blog, to reach its repository',
      'The profile careful, as $KEY',
      'The workflow check, as $KEY in the node test',
    ];
    const page = await open(api, '/settings/secrets');

    await press(page, 'Remove UNUSED');
    await shows(page, 'No project, profile or saved workflow uses it.');
    await submit(page, 'Remove');
    await press(page, 'Remove TOKEN');
    await lists(page.getByRole('dialog').getByRole('listitem'), uses);
    await expectAccessible(page);

    expect((await cli(['secret', 'uses', 'OPENAI_API_KEY'])).stdout).toMatch(
      /^The provider openai, as the key/,
    );
    expect((await cli(['secret', 'remove', 'TOKEN'])).stdout).toBe(
      `Removed TOKEN. It was used by:\n  ${uses.join('\n  ')}\n`,
    );
  });

  test('that is a login file is refused as a model key, and taken as anything else', async () => {
    const login = { tokens: { access_token: randomUUID() } };
    await api.post('/profiles', { name: 'team', agent: 'codex', credential: 'TEAM_KEY' });
    const page = await open(api, '/settings/secrets');
    await press(page, 'Add a secret');
    await submit(page, 'Store', { Name: 'OPENAI_API_KEY', Value: JSON.stringify(login, null, 2) });
    await shows(page.getByRole('alert'), "such as an agent's login file");

    const store = (name, value) => api.post('/secrets', { name, value });
    await expect(store('TEAM_KEY', JSON.stringify(login))).rejects.toThrow('login file');
    await expect(store('TEAM_KEY', `export KEY=${randomUUID()}`)).rejects.toThrow('holds spaces');
    await store('SERVICE_ACCOUNT', JSON.stringify(login));
    expect(await namesAt('/secrets')).toEqual(['SERVICE_ACCOUNT']);
  });
});
