import { renameSync } from 'node:fs';
import { DEFAULT_IMAGE } from '../../activities/containers/image';
import { SONNET } from '../support/claude';
import { say, scriptedModel } from '../support/model';
import { join } from '../support/people';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { webServer } from '../support/web-server';
import { sh, startWorkflow, workflowFile, workflowHandle } from '../support/workflow';

const CONFIG = '.runtree/config.yaml';
const saying = (word) => ({ [CONFIG]: `env: { WORD: ${word} }\n` });

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const environmentOf = ({ id }, query = '') => api.get(`/projects/${id}/environment${query}`);

test('each setting comes from the project, else from the file, else from what is detected', async () => {
  const repo = makeRepo({
    'package.json': JSON.stringify({ scripts: { test: 'node --test' } }),
    '.nvmrc': '20\n',
    '.devcontainer.json': '{ "image": "acme/dev:1", /* ours */ }',
  });
  const project = await api.project(repo.path);
  expect(await environmentOf(project)).toMatchObject({
    file: null,
    image: { value: 'node', from: 'detected', reason: 'found package.json (Node.js)' },
    toolchains: { value: [{ tool: 'node', version: '20', from: '.nvmrc' }], from: 'detected' },
    setup: { value: '', from: 'detected' },
    verify: { value: { test: 'npm test' }, from: 'detected', reason: 'found package.json' },
    offeredImage: { image: 'acme/dev:1', path: '.devcontainer.json' },
  });

  const commit = repo.commit({
    [CONFIG]:
      'image: full\nsetup: make deps\nverify: { test: make test }\ntoolchains: { node: 18, python: 3.10 }',
  });
  expect(await environmentOf(project)).toMatchObject({
    commit,
    image: { value: 'full', from: 'file' },
    toolchains: { value: [{ tool: 'node', version: '18', from: CONFIG }, { version: '3.10' }], from: 'file' },
    setup: { value: 'make deps', from: 'file', reason: `${CONFIG} names it` },
    verify: { value: { test: 'make test' }, from: 'file' },
    offeredImage: null,
  });

  const verify = { typecheck: 'make types', test: 'make check' };
  await api.patch(`/projects/${project.id}`, { image: 'node', setup: '', verify });
  await api.patch(`/projects/${project.id}`, { verify: false });
  const stored = await environmentOf(project);
  expect(stored).toMatchObject({
    image: { value: 'node', from: 'project' },
    setup: { value: '', from: 'project' },
  });
  expect(Object.entries(stored.verify.value)).toEqual(Object.entries(verify));
  await expect(environmentOf(project, '?ref=nowhere')).rejects.toThrow(
    /400 ref: .* no branch or tag nowhere/,
  );
});

test("an agent gets the file's setup and variables, and is told the commands", async () => {
  await using model = await scriptedModel(api, [say('Done.')]);
  const repo = makeRepo({
    [CONFIG]: '\uFEFFsetup: echo set up $WORD\r\nenv: { WORD: 1.10 }\r\nverify:\r\n  test: make check\r\n',
  });

  const run = await api.start('Mend it', { ...SONNET, project: await api.project(repo.path) });

  expect(await run.output()).toContain('set up 1.10');
  expect(model.userText()).toMatch(
    /Mend it\n\nThese commands verify the project.*\n```\n# test\nmake check\n```/,
  );
});

test("neither an agent's commit nor somebody's branch changes the settings, and a replay keeps its original's", async () => {
  const repo = makeRepo(saying('base'));
  const project = await api.project(repo.path);
  repo.git('checkout', '-b', 'theirs');
  repo.commit(saying('theirs'));
  repo.git('checkout', 'main');
  const nodes = `
    edit: ${sh(`echo 'env: { WORD: agent }' > ${CONFIG}`, 'next: look')}
    look: { kind: gate, run: 'echo $WORD; cat ${CONFIG}' }`;

  const flow = await startWorkflow(api, nodes, { project });
  const onBranch = await api.start(`echo $WORD; cat ${CONFIG}`, { project, ref: 'theirs' });

  expect(await flow.path()).toEqual(['edit:succeeded', 'look:succeeded']);
  expect(await flow.outputOf('look')).toEqual(['base', 'env: { WORD: agent }']);
  expect(await onBranch.output()).toEqual(['base', 'env: { WORD: theirs }']);
  expect((await environmentOf(project, '?ref=theirs')).env.WORD.value).toBe('base');

  repo.commit(saying('later'));
  const followUp = workflowHandle(
    api,
    await api.post(`/runs/${flow.id}/follow-up`, { prompt: 'echo $WORD' }),
  );
  const replay = await api.startAt(`/runs/${onBranch.id}/replay`, {});
  await followUp.finished();
  expect(await followUp.outputOf('edit')).toEqual(['base']);
  expect((await replay.output())[0]).toBe('base');

  renameSync(repo.path, `${repo.path}-gone`);
  const offline = await api.startAt(`/runs/${onBranch.id}/follow-up`, { prompt: 'echo $WORD' });
  expect(await offline.output()).toEqual(['base']);
});

test('a gate that protects a folder takes a new file there only if the settings call it a test', async () => {
  const project = await api.project(
    makeRepo({ [CONFIG]: "tests: ['checks/*.flow']", 'checks/a.flow': '' }).path,
  );
  const nodes = `
    add: ${sh('touch checks/b.flow checks/helper.sh', 'next: guard')}
    guard: { kind: gate, run: 'true', protect: [checks] }`;

  const { failure } = await (await startWorkflow(api, nodes, { project })).finished();

  expect(failure.message).toContain('The work changed protected paths: checks/helper.sh.');
});

test('a file with errors starts no sandbox, and names their lines', async () => {
  const project = await api.project(makeRepo({ [CONFIG]: 'browser: false\nsetpu: make\n' }).path);
  const message = `${CONFIG}:2:1: setpu is not a known key. Did you mean "setup"?`;

  const run = await (await api.start('true', { project })).finished();

  expect(run).toMatchObject({
    containerId: null,
    failure: { code: 'config_invalid', message: expect.stringContaining(message) },
  });
  expect(await api.send('GET', `/projects/${project.id}/environment`)).toMatchObject({
    status: 400,
    body: { detail: message, errors: [{ line: 2, column: 1, field: 'setpu' }] },
  });
});

test("a secret, a host and an image of the file's need an admin's consent, which is audited and can be withdrawn", async () => {
  await using server = await webServer('http');
  await api.post('/secrets', { name: 'PIN', value: 'short-pin' });
  const service = {
    image: DEFAULT_IMAGE,
    command: ['node', '-e', "http.createServer((_, reply) => reply.end('served\\n')).listen(8001)"],
    ready: 'curl --silent localhost:8001',
  };
  const config = { env: { PIN: { secret: 'PIN' } }, hosts: [server.host], services: { web: service } };
  const project = await api.project(makeRepo({ [CONFIG]: JSON.stringify(config) }).path);
  const named = { secrets: ['PIN'], hosts: [server.host], images: [DEFAULT_IMAGE] };
  const script = `curl --silent ${server.url} localhost:8001; echo $PIN > pin.txt; echo \${#PIN}`;
  const consent = `/projects/${project.id}/consent`;

  const refused = await (await startWorkflow(api, `\n  a: ${sh(script)}`, { project })).finished();
  expect(refused.failure).toMatchObject({
    code: 'consent_needed',
    nextSteps: [{ action: 'consent', projectId: project.id, ...named }],
  });
  expect((await environmentOf(project)).needsConsent).toEqual(named);
  expect(server.connections).toBe(0);
  await expect((await join(api, 'ben')).post(consent, named)).rejects.toThrow(': 403 ');
  await expect((await join(api, 'ada', 'admin')).post(consent, named)).rejects.toThrow(
    /403 .*only the install's admin/,
  );

  await api.post(consent, named);
  const run = await api.start(script, { project });
  expect((await run.output()).slice(-3)).toEqual(['hello', 'served', '9']);
  expect((await run.diff()).toString()).toMatch(/^(?![^]*short-pin)[^]*pin\.txt/);
  expect((await api.get(`/audit?subjectId=${project.id}`)).items[0]).toMatchObject({
    action: "Allow what a repository's own files name",
    details: { secrets: 'PIN', hosts: server.host, images: DEFAULT_IMAGE },
  });

  await api.patch(`/projects/${project.id}`, { allowedSecrets: [] });
  const followUp = await (await api.startAt(`/runs/${run.id}/follow-up`, { prompt: 'true' })).finished();
  expect(followUp.failure.nextSteps).toMatchObject([{ secrets: ['PIN'], hosts: [], images: [] }]);
});

describe("a repository's workflows", () => {
  const file = (name, nodes, head = '') => ({
    [`.runtree/workflows/${name}.yaml`]: workflowFile(nodes, head, name),
  });
  const start = async ({ id }, name, body = {}) =>
    workflowHandle(api, await api.post(`/projects/${id}/workflows/${name}/runs`, body));

  test('are listed with their errors, and run from the base branch with those that they use', async () => {
    const inner = (word) => file('inner', `\n  say: { kind: gate, run: 'echo ${word} $WORD' }`);
    const repo = makeRepo({
      ...saying('file'),
      ...inner('base'),
      ...file('outer', '\n  part: { kind: workflow, uses: inner }', 'inputs: { goal: {} }'),
      ...file('broken', '\n  a: { kind: gate, rnu: x }'),
      '.runtree/workflows/README.md': 'Not one.',
    });
    repo.git('checkout', '-b', 'theirs');
    repo.commit({ ...inner('theirs'), ...file('extra', '\n  a: { kind: end }') });
    repo.git('checkout', 'main');
    const project = await api.project(repo.path);

    const { items } = await api.get(`/projects/${project.id}/workflows?ref=theirs`);
    expect(items).toMatchObject([
      {
        name: 'broken',
        errors: expect.arrayContaining([expect.objectContaining({ line: 4, field: 'nodes.a.rnu' })]),
      },
      { name: 'inner', errors: [] },
      { name: 'outer', errors: [], inputs: { goal: { type: 'string' } } },
    ]);
    await expect(start(project, 'broken')).rejects.toThrow('400 .runtree/workflows/broken.yaml:4:');
    await expect(start(project, 'extra', { ref: 'theirs' })).rejects.toThrow(/404 .* no workflow extra/);
    await expect(start(project, 'outer')).rejects.toThrow('400 inputs.goal');

    const run = await start(project, 'outer', { ref: 'theirs', inputs: { goal: 'x' } });
    expect(await run.path()).toEqual(['part:succeeded']);
    expect(await run.outputOf('say')).toEqual(['base file']);
    expect((await run.read()).spec.workflow).toEqual({
      name: 'outer',
      path: '.runtree/workflows/outer.yaml',
      commit: repo.git('rev-parse', 'main'),
    });
    expect((await api.get('/workflows')).items).toEqual([]);
  });

  test('get no secret without consent: not by name, through a saved workflow, or through a profile', async () => {
    for (const name of ['A', 'B', 'C']) await api.post('/secrets', { name, value: `made-up-${name}` });
    await api.post('/workflows', {
      source: workflowFile(`\n  b: ${sh('true', 'env: { B: { secret: B } }')}`, '', 'saved'),
    });
    await api.post('/profiles', { name: 'rich', agent: 'command', env: { C: { secret: 'C' } } });
    const mcpServers = { docs: { url: 'https://mcp.example.test/' } };
    await api.post('/profiles', { name: 'linked', agent: 'claude', mcpServers });
    const repo = makeRepo({
      ...file('named', `\n  a: ${sh('echo ${#A}', 'env: { A: { secret: A } }')}`),
      ...file('mcp', '\n  a: { kind: agent, profile: linked, prompt: Go }'),
      ...file('using', '\n  a: { kind: workflow, uses: saved }'),
      ...file('sly', `\n  a: { kind: agent, profile: '\${{ "ri" + "ch" }}', prompt: 'echo $C' }`),
    });
    const project = await api.project(repo.path);

    expect(await api.send('POST', `/projects/${project.id}/workflows/named/runs`)).toMatchObject({
      status: 403,
      body: { nextSteps: [{ action: 'consent', secrets: ['A'] }] },
    });
    await expect(start(project, 'mcp')).rejects.toThrow(/403 .* the host mcp.example.test/);
    await expect(start(project, 'using')).rejects.toThrow(/403 .* the secret B/);
    expect((await (await start(project, 'sly')).finished()).failure).toMatchObject({
      code: 'consent_needed',
      nextSteps: [{ secrets: ['C'] }],
    });

    await api.post(`/projects/${project.id}/consent`, { secrets: ['A'] });
    const run = await start(project, 'named');
    await run.finished();
    expect(await run.outputOf('a')).toEqual(['9']);

    await api.patch(`/projects/${project.id}`, { allowedSecrets: [] });
    const shell = await api.startAt(`/runs/${(await run.node('a')).id}/shells`);
    expect((await shell.finished()).failure).toMatchObject({
      code: 'consent_needed',
      nextSteps: [{ secrets: ['A'] }],
    });
  });
});
