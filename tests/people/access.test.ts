// Made from the OpenAPI document: a new route is called too, and fails here until it is guarded or listed.
import { randomUUID } from 'node:crypto';
import { upsertAccount } from '../../store/chat-accounts';
import { openDatabase } from '../../store/database';
import { Api } from '../support/api';
import { join, newEmail } from '../support/people';
import { sharedStack } from '../support/stack';
import { startSource } from '../support/workflow';

/** All that a viewer may call, besides reading. */
const FOR_VIEWERS = [
  'PATCH /me',
  'POST /tokens',
  'DELETE /tokens/{id}',
  'POST /workspaces/{id}/switch',
  'POST /channels/{id}/link-codes',
  'DELETE /chat-accounts/{id}',
  'POST /workflows/validate',
  'POST /workflows/graph',
];
const READS_FOR_MEMBERS = [
  'GET /members',
  'GET /secrets',
  'GET /secrets/{name}/uses',
  'GET /projects/{id}/issues',
  'GET /projects/{id}/environment',
  'GET /projects/{id}/workflows',
  'GET /projects/{id}/config',
];
const FOR_ADMINS = [
  'POST /projects',
  'PATCH /projects/{id}',
  'POST /projects/{id}/archive',
  'POST /projects/{id}/unarchive',
  'POST /projects/{id}/consent',
  'POST /secrets',
  'PATCH /secrets/{name}',
  'DELETE /secrets/{name}',
  'DELETE /runs/{id}',
  'PATCH /members/{id}',
  'DELETE /members/{id}',
  'POST /invitations',
  'GET /invitations',
  'DELETE /invitations/{id}',
  'GET /audit',
  'GET /audit/actors',
  'POST /channels',
  'PATCH /channels/{id}',
  'DELETE /channels/{id}',
  'POST /channels/{id}/test',
  'DELETE /engines/{name}',
  'DELETE /setup-cache',
  'POST /workspaces',
  'POST /password-resets',
];

/** These name nothing of a workspace's. */
const OF_THE_INSTALL = ['DELETE /engines/{name}', 'DELETE /setup-cache'];

/** For the routes that would refuse an empty request before they look at whose thing it names. */
const REQUESTS = {
  'POST /projects/{id}/snapshots': { query: `?commit=${'0'.repeat(40)}` },
  'POST /projects/{id}/config': { body: { config: '' } },
  'GET /runs/{id}/file': { query: '?path=a.txt' },
  'POST /runs/{id}/decision': { body: { choice: 'approve' } },
  'POST /runs/{id}/priority': { body: { priority: 'high' } },
  'POST /runs/{id}/messages': { body: { text: 'Hello' } },
  'POST /runs/{id}/follow-up': { body: { prompt: 'true' } },
  'PATCH /secrets/{name}': { body: { allowInSandbox: true } },
  'PATCH /members/{id}': { body: { role: 'viewer' } },
  'GET /schedule-preview': { query: '?cron=0+3+*+*+*' },
  'POST /workspaces': { body: { name: 'never-made' } },
  'POST /password-resets': { body: { email: newEmail() } },
};

let stack, admin, routes, ids;
beforeAll(async () => {
  stack = await sharedStack();
  admin = await stack.newWorkspace();
  const { paths } = await (await fetch(`${admin.url}/openapi.json`)).json();
  routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace('/api/v1', '')}`),
  );
  ids = await oneOfEverything(admin);
});

/** By the first part of the routes that name it. */
async function oneOfEverything(api) {
  const made = async (path, body) => (await api.post(path, body)).id;
  const project = await api.project();
  const run = await startSource(
    api,
    'name: ask\nnodes: { ask: { kind: human, next: done }, done: { kind: end } }',
    { project },
  );
  await api.post('/secrets', { name: 'OUR_SECRET', value: 'made-up-value' });
  const task = await api.task('true', { project });
  const trigger = await api.post('/triggers', { kind: 'webhook', taskId: task.id });
  // Unsigned, so it is logged and starts nothing.
  await fetch(trigger.hookUrl, { method: 'POST', body: '{}' });
  const credentials = { url: api.url };
  const channelId = await made('/channels', { name: 'alerts', kind: 'slack', enabled: false, credentials });
  const { id: userId, workspace } = await api.get('/me');
  const chatAccount = { channelId, userId, chatUserId: '1', chatName: 'someone' };
  const db = openDatabase(stack.record.databaseUrl);
  return {
    channels: channelId,
    'chat-accounts': (await upsertAccount(db, chatAccount).finally(() => db.$disconnect())).id,
    triggers: trigger.id,
    deliveries: (await api.get(`/triggers/${trigger.id}/deliveries`)).items[0].id,
    projects: project.id,
    tasks: task.id,
    runs: (await run.at('ask')).id,
    attachments: await made('/attachments?name=a.txt', Buffer.from('a')),
    secrets: 'OUR_SECRET',
    profiles: await made('/profiles', { name: 'usual', agent: 'claude' }),
    workflows: (await api.get('/workflows')).items[0].id,
    members: userId,
    invitations: await made('/invitations', { name: 'invited', email: newEmail() }),
    tokens: await made('/tokens', { name: 'ci' }),
    workspaces: workspace.id,
  };
}

/** The status and the text of an answer. Of a stream, only the start is read. */
async function call({ url, token }, route, idOf = () => randomUUID()) {
  const [method, path] = route.split(' ');
  const { query = '', body } = REQUESTS[route] ?? {};
  const filled = path.replace(/{\w+}/, () => idOf(path.split('/')[1])).replace(/{\w+}/g, 'other');
  const response = await fetch(`${url}/api/v1${filled}${query}`, {
    method,
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
  });
  const isStream = response.headers.get('content-type')?.includes('event-stream');
  const text = isStream ? await response.body.cancel() : await response.text();
  return { route, status: response.status, challenge: response.headers.get('www-authenticate'), text };
}

async function refusedTo(api) {
  const answers = await Promise.all(routes.map((route) => call(api, route)));
  expect(answers.filter(({ status }) => status === 401 || status >= 500)).toEqual([]);
  return answers.flatMap(({ route, status }) => (status === 403 ? route : [])).sort();
}

test.each(['', 'wrong'])('every route refuses the token "%s"', async (token) => {
  expect(routes).toContain('POST /tasks/{id}/restart');
  for (const route of routes) {
    expect(await call(new Api(admin.url, token), route)).toMatchObject({
      route,
      status: 401,
      challenge: 'Bearer',
    });
  }
});

test('a viewer is refused every change, but for those to their own account', async () => {
  const changes = routes.filter((route) => !route.startsWith('GET') && !FOR_VIEWERS.includes(route));

  expect(await refusedTo(await join(admin, 'val', 'viewer'))).toEqual(
    [...new Set([...changes, ...READS_FOR_MEMBERS, ...FOR_ADMINS])].sort(),
  );
});

test('a member is refused exactly what is for admins', async () => {
  expect(await refusedTo(await join(admin, 'mel'))).toEqual(FOR_ADMINS.toSorted());
});

test("a workspace's admin is refused exactly what is for the install's", async () => {
  expect(await refusedTo(await stack.newWorkspace({ isInstallAdmin: false }))).toEqual(
    ['POST /workspaces', 'POST /password-resets', ...OF_THE_INSTALL].sort(),
  );
});

test("every route that names a thing answers 404 for another workspace's, and no other shows it", async () => {
  const stranger = await stack.newWorkspace();

  for (const route of routes.filter((route) => route.includes('{') && !OF_THE_INSTALL.includes(route))) {
    expect(Object.keys(ids)).toContain(route.split('/')[1]);
    expect(await call(stranger, route, (things) => ids[things])).toMatchObject({ route, status: 404 });
  }
  for (const route of routes.filter((route) => /^GET [^{]*$/.test(route))) {
    const { status, text = '' } = await call(stranger, route);
    const shown = Object.values(ids).filter((id) => text.includes(id));
    expect({ route, status, shown }).toEqual({ route, status: 200, shown: [] });
  }
  await expect(stranger.task('true', { project: { id: ids.projects } })).rejects.toThrow('400 projectId');
  await expect(stranger.task('true', { attachmentIds: [ids.attachments] })).rejects.toThrow(
    '400 attachmentIds',
  );
});
