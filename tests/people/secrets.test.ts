import { randomUUID } from 'node:crypto';
import { join } from '../support/people';
import { sharedStack } from '../support/stack';
import { sh, startWorkflow } from '../support/workflow';

let stack, admin, member, project;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => {
  admin = await stack.newWorkspace();
  member = await join(admin, 'mel');
  project = await admin.project();
});

const store = (name, more = {}) => admin.post('/secrets', { name, value: randomUUID(), ...more });
const secretCommand = (...args) => stack.cli(['secret', ...args], { env: { RUNTREE_TOKEN: admin.token } });
const wanting = (secret) => `{ kind: gate, run: 'echo \${#KEY}', env: { KEY: { secret: ${secret} } } }`;

async function startWithProfile(settings) {
  const { id } = await member.post('/profiles', { name: randomUUID(), ...settings });
  return member.start('true', { project, agent: null, profileId: id });
}

test("Runtree's own secrets are kept out of sandboxes, also once nothing names them any more", async () => {
  const remote = { credential: { kind: 'token', secret: 'PUSH' }, forge: { kind: 'gitea', secret: 'FORGE' } };
  await store('PUSH');
  const other = await admin.project(`${admin.url}/acme/shop.git`, { ...remote, verify: false });
  for (const name of ['FORGE', 'OPENAI_API_KEY', 'SPARE', 'NPM_TOKEN']) await store(name);
  await store('LOCAL', { baseUrl: admin.url });
  await store('UNUSED', { value: ['sk', 'ant', randomUUID()].join('-') });
  const profile = await member.post('/profiles', { name: 'spare', agent: 'claude', credential: 'SPARE' });

  await member.patch(`/profiles/${profile.id}`, { credential: null });
  await admin.patch(`/projects/${other.id}`, { credential: null, forge: null, verify: false });
  await store('SPARE');

  const { items } = await member.get('/secrets');
  expect(items.map(({ name, purpose, allowInSandbox }) => [name, purpose, allowInSandbox])).toEqual([
    ['FORGE', 'git', false],
    ['LOCAL', 'model', false],
    ['NPM_TOKEN', null, true],
    ['OPENAI_API_KEY', 'model', false],
    ['PUSH', 'git', false],
    ['SPARE', 'model', false],
    ['UNUSED', 'model', false],
  ]);
});

test('a run that would take a model key into a sandbox is refused, by whichever way', async () => {
  await store('OPENAI_API_KEY');
  await store('COPILOT_GITHUB_TOKEN');
  const env = { KEY: { secret: 'OPENAI_API_KEY' } };
  const services = { db: { image: 'postgres', env } };
  const inWorkflow = (node) => startWorkflow(member, `\n  deploy: ${node}`, { project });
  await member.post('/profiles', { name: 'keyed', agent: 'command', env });
  await member.post('/workflows', { source: `name: inner\nnodes: { deep: ${wanting('OPENAI_API_KEY')} }` });
  const withService = await admin.project(undefined, { services });

  await expect(inWorkflow(wanting('OPENAI_API_KEY'))).rejects.toThrow(
    '403 The secret OPENAI_API_KEY is a model key, which no admin has allowed into sandboxes, and the node deploy wants it as $KEY. ' +
      'Use another secret, or have an admin allow the secret OPENAI_API_KEY into sandboxes',
  );
  for (const [start, way] of [
    [() => inWorkflow('{ kind: workflow, uses: inner }'), 'the node deep wants it as $KEY'],
    [() => inWorkflow(sh('true', 'profile: keyed')), 'the node deploy wants it as $KEY'],
    [() => inWorkflow(sh('true', `services: ${JSON.stringify(services)}`)), 'for the service db'],
    [() => member.start('true', { project: withService }), 'the task "A task" wants it for the service db'],
    [() => startWithProfile({ agent: 'command', env }), 'as $KEY'],
    [
      () => startWithProfile({ agent: 'claude', mcpServers: { a: { command: 'cat', env } } }),
      'the MCP server a',
    ],
    [
      () => startWithProfile({ agent: 'claude', mcpServers: { b: { url: admin.url, headers: env } } }),
      'the MCP server b',
    ],
    [() => startWithProfile({ agent: 'copilot', provider: 'github' }), 'to sign in to github'],
    [
      () => startWithProfile({ agent: 'codex', provider: 'chatgpt', credential: 'OPENAI_API_KEY' }),
      'to sign in to chatgpt',
    ],
  ]) {
    await expect(start()).rejects.toThrow(way);
  }
  expect((await member.get('/runs')).items).toEqual([]);
});

test("an admin's word lets a key in, and taking it back stops a run that is under way", async () => {
  await store('OPENAI_API_KEY');
  const allow = (api) => api.patch('/secrets/OPENAI_API_KEY', { allowInSandbox: true });
  await expect(allow(member)).rejects.toThrow('403');
  await secretCommand('allow', 'OPENAI_API_KEY');
  await store('OPENAI_API_KEY');
  const run = await startWorkflow(
    member,
    `
  first: ${wanting('OPENAI_API_KEY').replace(/ }$/, ', next: ask }')}
  ask: { kind: human, next: second }
  second: ${wanting('OPENAI_API_KEY')}`,
    { project },
  );
  await run.at('ask');

  await secretCommand('deny', 'OPENAI_API_KEY');
  await run.decide('ask', 'approve');

  expect(await run.path()).toEqual(['first:succeeded', 'ask:approve', 'second:error']);
  expect(await run.outputOf('first')).toEqual(['36']);
  expect(await run.node('second')).toMatchObject({
    containerId: null,
    failure: {
      code: 'secret_not_allowed',
      message: expect.stringMatching(/OPENAI_API_KEY .* "second" wants it/),
    },
  });
  expect((await admin.get('/audit?search=sandboxes')).items.map(({ details }) => details)).toEqual([
    { allowInSandbox: 'false' },
    { allowInSandbox: 'true' },
  ]);
});

test('a key that only an expression leads to is stopped at its step, for a sign-in too', async () => {
  await store('OPENAI_API_KEY');
  await member.post('/profiles', {
    name: 'signs-in',
    agent: 'copilot',
    provider: 'github',
    credential: 'OPENAI_API_KEY',
  });

  const run = await startWorkflow(
    member,
    `\n  work: { kind: agent, profile: '\${{ "signs-in" }}', prompt: Hello }`,
    { project },
  );

  await run.finished();
  expect(await run.node('work')).toMatchObject({
    containerId: null,
    failure: { code: 'secret_not_allowed' },
  });
});

test('a run from before the upgrade finishes with the value that was stored then, and with no later one', async () => {
  await store('OPENAI_API_KEY', { allowInSandbox: true });
  const nodes = `\n  ask: { kind: human, next: use }\n  use: ${wanting('OPENAI_API_KEY')}`;
  const start = () => startWorkflow(member, nodes, { project });
  const [early, late] = [await start(), await start()];
  // As the migration leaves a secret.
  await stack.sql(
    'UPDATE secrets SET allow_in_sandbox = NULL, open_to_runs_before = now() WHERE workspace_id = $1',
    [(await admin.get('/me')).workspace.id],
  );

  await expect(start()).rejects.toThrow('403 The secret OPENAI_API_KEY');
  await early.decide('ask', 'approve');
  expect(await early.path()).toEqual(['ask:approve', 'use:succeeded']);

  await store('OPENAI_API_KEY');
  await late.decide('ask', 'approve');
  expect(await late.path()).toEqual(['ask:approve', 'use:error']);
});
