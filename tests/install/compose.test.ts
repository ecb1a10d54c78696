import { hash, randomBytes, randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { DEFAULT_IMAGE } from '../../activities/containers/image';
import { importedBase, NODE_BASE } from '../../activities/containers/image-bases';
import { buildImage } from '../../activities/containers/image-build';
import { freePort } from '../../cli/stack/ports';
import { startPostgres } from '../../cli/stack/postgres';
import { withDatabase } from '../../cli/stack/servers';
import { Supervisor } from '../../cli/stack/supervisor';
import { startTemporal } from '../../cli/stack/temporal';
import { updateStackRecord } from '../../server/home';
import { readSettings } from '../../server/settings';
import { readInstallId } from '../../store/workspaces';
import { Api, PAUSE } from '../support/api';
import { freshCheckout, outputOf } from '../support/checkout';
import { httpGitServer } from '../support/git-server';
import { makeRepo } from '../support/repo';
import { docker, Stack } from '../support/stack';

const DOCKER_HOST = process.env.TEST_DOCKER_HOST;
const DOCKER_SOCKET = DOCKER_HOST.replace('unix://', '');
const REQUIRED = {
  POSTGRES_PASSWORD: randomBytes(16).toString('hex'),
  RUNTREE_SECRETS_KEY: randomBytes(32).toString('hex'),
  RUNTREE_METRICS_TOKEN: randomBytes(16).toString('hex'),
  DOCKER_GID: statSync(DOCKER_SOCKET).gid,
};

const checkout = freshCheckout();
const project = `runtree-test-${randomUUID()}`;

function writeDotEnv(settings) {
  const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
  checkout.write({ '.env': lines.join('') });
}

function compose(...args) {
  const PATH = [process.env.PATH, join(readSettings().cache, 'docker-compose/bin')].join(delimiter);
  // The classic builder, which every engine has.
  const env = { PATH, HOME: process.env.TEST_FOLDER, DOCKER_HOST, DOCKER_BUILDKIT: '0' };
  return outputOf('docker-compose', ['--project-name', project, ...args], { cwd: checkout.path, env });
}

test.each(Object.keys(REQUIRED))('%s has no default', async (name) => {
  writeDotEnv({ ...REQUIRED, [name]: '' });
  await expect(compose('config')).rejects.toThrow(
    new RegExp(`${name} is missing a value.*docs/server/deploy.md`),
  );
});

test('nothing is open beyond loopback, only the worker holds the engine, and all is pinned and checked', async () => {
  writeDotEnv(REQUIRED);
  const services = Object.entries(JSON.parse(await compose('config', '--format', 'json')).services);
  const those = (matches) => services.filter(([, service]) => matches(service)).map(([name]) => name);

  expect(those(({ ports }) => ports?.some(({ host_ip }) => host_ip !== '127.0.0.1'))).toEqual([]);
  expect(those(({ volumes }) => volumes?.some(({ type }) => type === 'bind'))).toEqual(['worker']);
  expect(those(({ image, build }) => !/:\d+\.\d+/.test(image ?? build.args.BASE))).toEqual([]);
  expect(those(({ healthcheck }) => !healthcheck)).toEqual(['temporal-namespace', 'temporal-schema']);
});

/** The sandboxes' base, told of this machine's npm registry and certificate authorities. */
async function serverBase() {
  const Dockerfile = `FROM ${readSettings().baseImage ?? (await importedBase(docker())) ?? NODE_BASE}
    ARG NPM_REGISTRY
    COPY extra-ca.pem /etc/extra-ca.pem
    ENV NODE_EXTRA_CA_CERTS=/etc/extra-ca.pem NPM_CONFIG_REGISTRY=$NPM_REGISTRY`;
  const tag = `runtree-test:${hash('sha256', Dockerfile).slice(0, 12)}`;
  await buildImage(docker(), { tag, files: { Dockerfile }, args: {} }, {}, () => {});
  return tag;
}

/** The engine may have neither a bridge nor a registry, so Postgres and Temporal run on loopback, outside it. */
async function startServers() {
  const stack = new Stack();
  const settings = readSettings(stack.env);
  const supervisor = new Supervisor(stack.home, () => {});
  const databaseUrl = await startPostgres(settings, supervisor);
  const { address: temporalAddress } = await startTemporal(settings, supervisor);
  supervisor.release();

  const onLoopback = `
    image: runtree-test:server
    build: { network: host }
    network_mode: host
    ports: !reset []
    environment: { DATABASE_URL: '${databaseUrl}', TEMPORAL_ADDRESS: '${temporalAddress}', RUNTREE_HOST: 127.0.0.1 }`;
  checkout.write({
    // One more file in its recipe gives the sandbox image a tag that the engine lacks, and the same layers.
    '.extra-file': project,
    'docker-compose.override.yml': `services:
  api:${onLoopback}
    depends_on: !reset {}
  worker:${onLoopback}
    volumes: ['./.extra-file:/opt/runtree/images/node/extra-file:ro']`,
  });

  return {
    async [Symbol.asyncDispose]() {
      await compose('down', '--volumes');
      const installId = await withDatabase(databaseUrl, readInstallId).catch(() => undefined);
      updateStackRecord(stack.home, { dockerHost: DOCKER_HOST, installId });
      await stack.destroy();
    },
  };
}

test(
  'the containerised API and worker sign the first admin in, and run a task through a new worker',
  async () => {
    const port = await freePort();
    writeDotEnv({
      ...REQUIRED,
      DOCKER_SOCKET,
      RUNTREE_PORT: port,
      RUNTREE_PULL_IMAGES: false,
      RUNTREE_SERVER_BASE_IMAGE: await serverBase(),
    });
    await using servers = await startServers();
    await using remote = await httpGitServer('http', {});
    await compose('build', 'api');
    await compose('up', '--no-build', '--wait', 'api', 'worker');
    const inApi = (...args) => compose('exec', '-T', 'api', ...args);

    const link = new URL(await inApi('runtree', 'sign-in-link'));
    expect(link.origin).toBe(`http://127.0.0.1:${port}`);
    expect(await (await fetch(link)).text()).toContain('src="/assets/');
    const signedIn = await fetch(`${link.origin}/login`, {
      method: 'POST',
      body: JSON.stringify({ ticket: link.hash.slice(1) }),
    });
    const api = new Api(link.origin, (await signedIn.json()).token);

    const shop = await api.project(remote.urlOf(makeRepo()));
    const run = await (await api.start(`${PAUSE}; echo done | tee note`, { project: shop })).paused();
    await compose('up', '--no-build', '--detach', '--no-deps', '--force-recreate', 'worker');
    await run.resume();

    const { status, image } = await run.finished();
    expect(status).toBe('succeeded');
    expect(await run.output()).toEqual(['paused', 'done']);
    expect(String(await run.diff())).toContain('+done');
    expect(image).not.toBe(DEFAULT_IMAGE);
    expect(await inApi('runtree', 'doctor')).toContain(image);
    expect(await inApi('pg_dump', '--version')).toContain('PostgreSQL');
    await inApi('sh', '-c', 'test ! -e /var/run/docker.sock && test ! -e /opt/runtree/.env');
    await docker().getImage(image).remove({ force: true });
  },
  30 * 60_000,
);
