import { randomUUID } from 'node:crypto';
import { Run } from '../../domain/run/run';
import { Task } from '../../domain/task/task';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';

let stack, api, project, openApi;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
  project = await api.project();
  openApi = await (await fetch(`${api.url}/openapi.json`)).json();
});

test('health needs no token', async () => {
  const answers = await Promise.all(['healthz', 'readyz'].map((path) => fetch(`${api.url}/${path}`)));

  expect(answers.map(({ status }) => status)).toEqual([200, 200]);
});

test('answers have exactly the documented fields', async () => {
  const run = await (await api.start('echo b > a.txt', { project })).finished();
  const task = await api.get(`/tasks/${run.taskId}`);

  expect([Run.parse(run), Task.parse(task)]).toEqual([run, task]);
  expect(Object.keys(openApi.components.schemas.Run.properties).sort()).toEqual(Object.keys(run).sort());
  expect(run).toMatchObject({
    kind: 'agent',
    attempt: 1,
    parentRunId: null,
    triggerKind: 'manual',
    triggerContext: { channel: 'api', actor: 'admin' },
  });
});

test.each(
  [
    [{ title: undefined }, 400, 'title', /is required/],
    [{ title: ' ' }, 400, 'title', /must not be empty/],
    [{ title: 'two\nlines' }, 400, 'title', /one line/],
    [{ prompt: 'nul \0' }, 400, 'prompt', /NUL/],
    [{ prompt: 'half \ud800' }, 400, 'prompt', /surrogate/],
    [{ prompt: 'é'.repeat(524_289) }, 413, 'prompt', /at most 1 MB/],
    [{ prompt: 'x'.repeat(9_000_000) }, 413, 'body', /at most 8 MB/],
    [{ agent: 'clod' }, 400, 'agent', /one of: claude, .*, command$/],
    [{ promt: 'typo' }, 400, 'promt', /not a known field/],
    [{ model: 'claude-sonnet-4-6' }, 400, 'model', /uses no model/],
    [{ agent: 'claude', model: '--resume' }, 400, 'model', /must be a model name/],
    [{ limits: { memoryMb: 1 } }, 400, 'limits.memoryMb', /128/],
    [{ ref: '--upload-pack=evil' }, 400, 'ref', /valid git branch/],
    [{ issue: { url: 'javascript:alert(1)' } }, 400, 'issue.url', /http\(s\) URL/],
    [{ gitWorkflow: 'push' }, 400, 'gitWorkflow', /pull_request/],
    [{ projectId: randomUUID() }, 400, 'projectId', /no project/],
    [{ snapshotId: randomUUID() }, 400, 'snapshotId', /not a snapshot/],
  ].map(([fields, status, field, message]) => ({ fields, status, field, message })),
)('a task with a bad $field gets a $status that names it', async ({ fields, status, field, message }) => {
  const answer = await api.send('POST', '/tasks', {
    projectId: project.id,
    title: 'A',
    prompt: 'true',
    agent: 'command',
    ...fields,
  });

  expect(answer.headers.get('content-type')).toContain('application/problem+json');
  expect(answer).toMatchObject({
    status,
    body: { status, errors: [{ field, message: expect.stringMatching(message) }] },
  });
});

test.each([
  ['POST', '/secrets', '{"value": "sk-unfinished', 400, /^body: must be JSON$/],
  ['POST', '/tasks', '[]', 400, /^body: /],
  ['GET', '/runs?limit=0', undefined, 400, /^limit: /],
  ['GET', '/runs?cursor=nonsense', undefined, 400, /^cursor: /],
  ['GET', '/runs?stauts=failed', undefined, 400, /^stauts: is not a known field/],
  ['GET', '/runs?search=%00', undefined, 400, /^search: /],
  ['GET', '/runs/abc', undefined, 404, /whole id/],
  ['GET', '/runs/%ff', undefined, 400, /decode/],
  ['GET', '/nothing', undefined, 404, /openapi\.json/],
  ['POST', '/attachments?name=../x', 'a', 400, /^name: must be a file name/],
])('%s %s is refused with a problem', async (method, path, body, status, detail) => {
  expect(await api.send(method, path, body)).toMatchObject({
    status,
    body: { detail: expect.stringMatching(detail) },
  });
});

test('pages neither skip nor repeat while new items arrive', async () => {
  const own = await api.project();
  const create = (title) => api.task('true', { project: own, title });
  for (const title of ['1', '2', '3', '4']) await create(title);

  const first = await api.get(`/tasks?projectId=${own.id}&limit=2`);
  await create('5');
  const second = await api.get(`/tasks?projectId=${own.id}&limit=2&cursor=${first.nextCursor}`);

  expect([...first.items, ...second.items].map(({ title }) => title)).toEqual(['4', '3', '2', '1']);
  expect(second.nextCursor).toBeNull();
});

test("a local path needs the install's admin", async () => {
  const member = await stack.newWorkspace({ isInstallAdmin: false });
  const { path } = makeRepo();

  for (const url of [path, `file://${path}`]) {
    await expect(member.project(url)).rejects.toThrow("403 repoUrl: only the install's admin");
  }
});

test('a secret can be replaced and removed, but not read or redirected', async () => {
  const own = await stack.newWorkspace();
  await own.post('/secrets', { name: 'ANTHROPIC_API_KEY', value: 'first-value' });
  await own.post('/secrets', {
    name: 'ANTHROPIC_API_KEY',
    value: 'second-value\r\n',
    baseUrl: `${own.url}/redirect-me`,
  });
  expect((await own.get('/secrets')).items).toEqual([
    {
      name: 'ANTHROPIC_API_KEY',
      baseUrl: `${own.url}/redirect-me`,
      cloud: null,
      purpose: 'model',
      allowInSandbox: false,
      projectIds: null,
      shared: false,
      gitHosts: null,
      updatedAt: expect.any(String),
    },
  ]);
  expect(await (await own.start('echo first-value second-value')).output()).toEqual([
    'first-value [redacted:ANTHROPIC_API_KEY]',
  ]);

  await stack.sql(
    "UPDATE secrets SET base_url = base_url || '/elsewhere' WHERE base_url LIKE '%/redirect-me'",
  );
  expect((await (await own.start('true')).finished()).failure.code).toBe('secret_unreadable');

  expect((await own.send('DELETE', '/secrets/ANTHROPIC_API_KEY')).status).toBe(204);
  expect((await own.get('/secrets')).items).toEqual([]);
});

test('an upload that cannot be unpacked is refused, and leaves no entry in the audit log', async () => {
  const own = await (await sharedStack()).newWorkspace();
  const { status } = await own.send('POST', '/attachments?name=a.txt', Buffer.from('plain'), {
    'content-encoding': 'gzip',
  });

  expect(status).toBe(400);
  expect((await own.all('/audit')).filter(({ action }) => /attach/i.test(action))).toEqual([]);
});
