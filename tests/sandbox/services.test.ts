import { join } from 'node:path';
import { DEFAULT_IMAGE } from '../../activities/containers/image';
import { PAUSE } from '../support/api';
import { makeRepo, Repo } from '../support/repo';
import { docker, sharedStack } from '../support/stack';

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
});

/** A web server that answers with its variable REPLY, and exits when asked for /exit. */
const server = (port, more = {}) => ({
  image: DEFAULT_IMAGE,
  command: [
    'node',
    '-e',
    `http.createServer(({ url }, reply) => url === '/exit' ? process.exit(5) : reply.end(process.env.REPLY + '\\n')).listen(${port})`,
  ],
  ready: `curl --silent localhost:${port}`,
  ...more,
});

const startWith = async (services, script) =>
  api.start(script, { project: await api.project(undefined, { services }) });

const resourcesOf = ({ id }) => stack.resources(`runtree.run=${id}`);

const servicesOf = async (run) =>
  (await resourcesOf(run))
    .filter((name) => name.includes('-service-'))
    .sort()
    .map((name) => docker().getContainer(name.slice(1)));

test('services are hardened, share only the loopback, and end with the sandbox', async () => {
  const services = {
    one: server(8001, { env: { REPLY: 'one' } }),
    two: server(8002, { env: { REPLY: 'two' } }),
  };
  const fetchTwo = `node -e "fetch('http://localhost:8002').then((r) => r.text()).then((t) => console.log(t.trim()))"`;

  const run = await (
    await startWith(services, `curl --silent localhost:8001; ${fetchTwo}; ${PAUSE}`)
  ).paused();

  const [one, two] = await Promise.all((await servicesOf(run)).map((service) => service.inspect()));
  expect(one.HostConfig.NetworkMode).toBe('none');
  for (const service of [one, two]) {
    expect(service).toMatchObject({
      Config: { User: '1000:1000' },
      HostConfig: { CapDrop: ['ALL'], ReadonlyRootfs: true, SecurityOpt: ['no-new-privileges'], PidMode: '' },
      Mounts: [],
    });
  }
  await run.cancel();
  expect(await run.output()).toEqual([
    'The service one is ready',
    'The service two is ready',
    'one',
    'two',
    'paused',
  ]);
  expect(await resourcesOf(run)).toEqual([]);
});

test.each([
  [
    'never gets ready',
    { command: ['sleep', '600'], ready: 'pg_isready', readySeconds: 1 },
    'was not ready after 1 s: its `ready` command exited with code 127',
    [expect.stringMatching(/printed:\n.*pg_isready: not found/)],
  ],
  [
    'never answers',
    { command: ['sleep', '600'], ready: 'sleep 600', readySeconds: 1 },
    'was not ready after 1 s: its `ready` command never ended',
    [],
  ],
  [
    'exits',
    { command: ['mkdir', '/data'], ready: 'false' },
    'exited with code 1',
    [expect.stringMatching(/ends with:\n.*Read-only file system/)],
  ],
])('a service that %s fails the run before its command', async (_, service, cause, errors) => {
  const run = await startWith({ db: { image: DEFAULT_IMAGE, ...service } }, 'echo work');

  expect(await run.finished()).toMatchObject({
    outcome: 'error',
    failure: { code: 'service_failed', message: expect.stringContaining(`The service db ${cause}.`) },
  });
  expect(await run.texts('error')).toEqual(errors);
  expect(await run.output()).toEqual([]);
  expect(await resourcesOf(run)).toEqual([]);
});

test('a service that dies during the run is named in its log', async () => {
  const run = await (
    await startWith({ db: server(8001) }, `curl --silent localhost:8001/exit || true; ${PAUSE}`)
  ).paused();
  await (await servicesOf(run))[0].wait();
  await run.resume();

  await run.finished();
  expect(await run.texts('error')).toEqual(['The service db exited with code 5 during the run.']);
});

test("the CLI sets a project's services, setup and hosts, and takes them back", async () => {
  const yaml = '\uFEFFservices:\r\n  db: { image: "postgres:17", ready: pg_isready }\r\n';
  const file = join(new Repo().write({ 'services.yaml': yaml }).path, 'services.yaml');
  const projects = async (...args) =>
    (await stack.cli(['--json', 'projects', ...args], { env: { RUNTREE_TOKEN: api.token } })).json();

  const flags = [
    '--services',
    file,
    '--setup',
    'make',
    '--allow-host',
    'A.example',
    '--allow-host',
    'b.example',
  ];
  const added = await projects('add', 'served', makeRepo().path, ...flags);
  const edited = await projects(
    'edit',
    'served',
    '--services',
    '',
    '--default-setup',
    '--remove-host',
    'A.example',
  );

  expect(added).toMatchObject({
    services: { db: { image: 'postgres:17', ready: 'pg_isready' } },
    setup: 'make',
    allowedHosts: ['a.example', 'b.example'],
  });
  expect([edited.services, edited.setup, edited.allowedHosts]).toEqual([{}, null, ['b.example']]);
});
