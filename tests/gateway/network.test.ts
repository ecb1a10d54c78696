import { hash, randomBytes } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { makeRepo } from '../support/repo';
import { Stack } from '../support/stack';
import { npmRegistry, TEST_CERTIFICATE, webServer } from '../support/web-server';

let registry, stack, api;
beforeAll(async () => {
  registry = await npmRegistry('127.0.0.1');
  const settings = { npm_config_registry: registry.url, NODE_EXTRA_CA_CERTS: TEST_CERTIFICATE };
  stack = await new Stack(undefined, settings).up();
  api = stack.admin;
});
afterAll(() => Promise.all([stack.destroy(), registry[Symbol.asyncDispose]()]));

async function runIn(project, ...lines) {
  const run = await api.start(lines.join('\n'), { project });
  return { output: await run.output(), notices: await run.texts('notice') };
}

const allowing = (...allowedHosts) => api.project(undefined, { allowedHosts });

describe('packages', () => {
  const manifest = { name: 'shop', license: 'MIT', dependencies: { greet: '1.0.0' } };
  const GREET = `node --print "require('greet')"`;

  const repoWith = (files, npmrc = '') =>
    makeRepo({ 'package.json': JSON.stringify(manifest), '.npmrc': `fetch-retries=0\n${npmrc}`, ...files })
      .path;

  test("come from the worker's registry with no setting, and the default setup's stay out of the diff", async () => {
    const packages = { '': manifest, 'node_modules/greet': { version: '1.0.0' } };
    const repo = repoWith({ 'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }) });

    const run = await api.start(GREET, { project: await api.project(repo) });

    expect(await run.output()).toContain('hello from the registry');
    expect(await run.read()).toMatchObject({ status: 'succeeded', changes: { files: 0 } });
  });

  test('are installed through the proxy by npm, pnpm and Yarn, with no warning about it', async () => {
    await using own = await npmRegistry();
    const project = await api.project(repoWith({}, `registry=${own.url}`), {
      allowedHosts: [own.host],
      setup: '',
    });

    const { output, notices } = await runIn(
      project,
      `for tool in npm pnpm yarn; do $tool install; ${GREET}; git clean -fdq; done`,
    );

    expect(output.filter((line) => /hello|proxy|npm warn|\sWARN\s/i.test(line))).toEqual(
      Array(3).fill('hello from the registry'),
    );
    expect(notices).toEqual([]);
  });
});

test('a host that is not on the list gets no connection, and the command in the event allows it', async () => {
  await using allowed = await webServer('http');
  await using other = await webServer('http');
  const project = await allowing(allowed.host);
  const script = [allowed.url, other.url, `--proxytunnel ${other.url}`].map(
    (target) => `curl --silent --fail ${target} || echo refused`,
  );

  const before = await runIn(project, ...script);

  expect(before.output).toEqual(['hello', 'refused', 'refused']);
  expect(other.connections).toBe(0);
  expect(before.notices).toEqual([
    `The sandbox was refused a connection to ${other.host}. Its address is private, so only the install's admin can add ${other.host} to the project's allowed hosts.`,
  ]);

  const [refused] = (await api.get(`/runs?projectId=${project.id}`)).items;
  const { stdout } = await stack.cli(['logs', refused.id]);
  const command = /runtree projects edit .*/.exec(stdout)[0];
  await stack.cli(command.replaceAll("'", '').split(' ').slice(1));

  expect(await runIn(project, ...script)).toEqual({ output: ['hello', 'hello', 'hello'], notices: [] });
});

test('only an admin opens a private address, even behind an allowed name', async () => {
  await using server = await webServer('http', undefined, '127.0.0.1');
  const name = `localhost:${server.port}`;
  const script = `curl --silent ${name} || echo refused`;

  expect(await runIn(await allowing(name), script)).toEqual({
    output: ['refused'],
    notices: [expect.stringContaining("only the install's admin can add")],
  });
  expect(server.connections).toBe(0);
  expect(await runIn(await allowing(name, server.host), script)).toEqual({ output: ['hello'], notices: [] });

  const member = await stack.newWorkspace({ isInstallAdmin: false });
  const { id } = await member.project(server.url, { verify: false, allowedHosts: [name] });
  expect(await member.send('PATCH', `/projects/${id}`, { allowedHosts: [server.host] })).toMatchObject({
    status: 403,
    body: { detail: expect.stringContaining(server.host) },
  });
});

test('bodies pass whole over HTTP and HTTPS', async () => {
  const large = randomBytes(20_000_000);
  const answer = async (request) => (request.url === '/large' ? large : `${await text(request)}\n`);
  await using plain = await webServer('http', answer);
  await using secure = await webServer('https', answer);

  const { output } = await runIn(
    await allowing(plain.host, secure.host),
    'export CURL_CA_BUNDLE=$NODE_EXTRA_CA_CERTS',
    `for url in ${plain.url} ${secure.url}; do`,
    '  curl --silent $url/large | sha256sum',
    '  printf streamed | curl --silent --request DELETE --upload-file - $url/echo',
    `  node -e "fetch('$url', { method: 'POST', body: 'fetched' }).then((r) => r.text()).then((t) => console.log(t.trim()))"`,
    'done',
  );

  const each = [`${hash('sha256', large)}  -`, 'streamed', 'fetched'];
  expect(output).toEqual([...each, ...each]);
});
