import { buffer } from 'node:stream/consumers';
import { extract } from 'tar-stream';
import { hasImage, imageTag } from '../../activities/containers/image';
import { imageWith } from '../support/image';
import { makeRepo } from '../support/repo';
import { docker, Stack } from '../support/stack';
import { until } from '../support/until';
import { webServer } from '../support/web-server';
import { startWorkflow } from '../support/workflow';
import { SAMPLE_PROJECTS } from './sample-projects';

const BUILD_SECONDS = 3600;
jest.setTimeout(BUILD_SECONDS * 1000);

let stack, api;
beforeAll(async () => {
  // What a build needs to reach the registries from this machine.
  const network = Object.entries(process.env).filter(([name]) =>
    /^(NODE_EXTRA_CA_CERTS|(https?|no)_proxy)$/i.test(name),
  );
  stack = await new Stack(undefined, Object.fromEntries(network)).up();
  api = stack.admin;
});
afterAll(() => stack.destroy());

async function outputOf(run) {
  await until('the run to finish', async () => (await run.read()).finishedAt, BUILD_SECONDS);
  return run.output();
}

const startOn = async (image, script, settings = {}) =>
  api.start(script, { project: await api.project(undefined, { image, ...settings }) });

test('a missing image is built once for all the runs that need it, with progress in their logs', async () => {
  const full = imageTag('full');
  // Its layers stay, so that an engine that has built it before is quick. Another stack's warm sandbox may be using it.
  if (await hasImage(docker(), full)) await docker().getImage(full).remove({ noprune: true, force: true });

  const runs = await Promise.all([startOn('full', 'go version'), startOn('full', 'go version')]);

  for (const output of await Promise.all(runs.map(outputOf))) {
    expect(output.filter((line) => line.startsWith(`Building the image ${full}`))).toHaveLength(1);
    expect(output).toContainEqual(expect.stringMatching(/^Step \d+\/\d+ : RUN bash .*toolchains/));
    expect(output.slice(-2)).toEqual([`Built the image ${full}`, expect.stringMatching(/^go version/)]);
  }
});

test.each(['node', 'full'])('every agent CLI starts in %s', async (image) => {
  const agents = ['claude', 'codex', 'qwen', 'opencode', 'copilot', 'gemini'];
  const script = `for agent in ${agents.join(' ')}; do echo "$agent $($agent --version | grep -oEm 1 '[0-9]+(\\.[0-9]+){2}')"; done`;

  const output = await outputOf(await startOn(image, script));

  expect(output).toEqual(agents.map((agent) => expect.stringMatching(`^${agent} \\d`)));
});

describe('a project', () => {
  let maven;
  beforeAll(async () => (maven = await mavenRepository()));
  afterAll(() => maven[Symbol.asyncDispose]());

  test.each(SAMPLE_PROJECTS)(
    'with $reason is built and tested',
    async ({ image, reason, files, command, passed }) => {
      const project = await api.project(makeRepo(files(maven)).path, { allowedHosts: [maven.host] });

      const run = await api.start(command, { project });

      expect((await outputOf(run)).join('\n')).toMatch(new RegExp(passed, 'm'));
      expect(await run.read()).toMatchObject({
        status: 'succeeded',
        image: imageTag(image),
        imageReason: `found ${reason}`,
      });
      expect(await run.texts('notice')).not.toContainEqual(expect.stringContaining('refused'));
    },
  );
});

test('pip, uv, Cargo and NuGet ask through the gateway', async () => {
  const asked = new Set();
  await using index = await webServer('http', ({ url }) => void asked.add(url.split('/')[1]));
  const script = `set +e
    pip download --index-url ${index.url}/pip greet
    uv pip install --target /tmp/uv --index-url ${index.url}/uv greet
    cargo install --index sparse+${index.url}/cargo/ greet
    echo '<configuration><packageSources><clear /><add key="test" value="${index.url}/nuget/index.json" allowInsecureConnections="true" /></packageSources></configuration>' > nuget.config
    dotnet tool install --global greet`;

  await outputOf(await startOn('full', script, { allowedHosts: [index.host] }));

  expect([...asked]).toEqual(['pip', 'uv', 'cargo', 'nuget']);
});

test("a gate's test reaches a real Postgres service, which is new for each gate", async () => {
  const image = await imageWith('postgresql');
  const start =
    'PATH=$(echo /usr/lib/postgresql/*/bin):$PATH; initdb --username shop --auth scram-sha-256 --pwfile <(echo "$PASSWORD"); exec postgres -k /run';
  const db = {
    image,
    env: { PGDATA: '/srv', PASSWORD: { secret: 'DB_PASSWORD' } },
    writable: ['/srv'],
    command: ['bash', '-ec', start],
    ready: 'pg_isready --host localhost',
  };
  const gate = (next) =>
    JSON.stringify({
      kind: 'gate',
      services: { db },
      env: { PGPASSWORD: { secret: 'DB_PASSWORD' } },
      run: "psql postgresql://shop@localhost/postgres -qtAc 'CREATE TABLE sums AS SELECT 2 + 3 AS sum; TABLE sums'",
      next,
    });
  await api.post('/secrets', { name: 'DB_PASSWORD', value: 'made-up-password' });

  const run = await startWorkflow(api, `\n  first: ${gate('second')}\n  second: ${gate()}`, {
    project: await api.project(undefined, { image }),
  });

  expect(await run.path()).toEqual(['first:succeeded', 'second:succeeded']);
  expect(await run.outputOf('second')).toEqual(['The service db is ready', '5']);
});

/** Debian's builds of JUnit and of Maven's plugins, served on loopback. */
async function mavenRepository() {
  const image = await imageWith(
    'junit4 libmaven-compiler-plugin-java libmaven-resources-plugin-java libsurefire-java',
    '(cp --recursive --dereference /usr/share/maven-repo /srv || true)',
  );
  const container = await docker().createContainer({ Image: image, Cmd: ['true'] });
  const files = new Map();
  for await (const entry of (await container.getArchive({ path: '/srv/maven-repo' })).pipe(extract())) {
    files.set(entry.header.name.replace('maven-repo', ''), await buffer(entry));
  }
  await container.remove();

  const versionOf = (plugin) =>
    [...files.keys()]
      .find((path) => new RegExp(`/${plugin}-[\\d.]+\\.jar$`).test(path))
      .split('/')
      .at(-2);
  return Object.assign(await webServer('http', ({ url }) => files.get(url)), { versionOf });
}
