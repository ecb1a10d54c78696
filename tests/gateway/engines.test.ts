// Engines that these tests cannot run, as stand-ins that answer as their source does.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { checkLimits } from '../../activities/containers/create';
import { volumeSizes } from '../../activities/containers/disk';
import { connectDocker, identityOf } from '../../activities/containers/engine';
import { Gateway } from '../../activities/containers/gateway';
import { buildImage } from '../../activities/containers/image-build';
import { pullImage } from '../../activities/containers/image-supply';
import { Sandbox } from '../../activities/containers/sandbox';
import { ServiceContainer } from '../../activities/containers/service';
import { DEFAULT_LIMITS } from '../../domain/sandbox/limits';
import { scratch } from '../support/repo';

const INFO = { ID: 'one', Name: 'box', DockerRootDir: '/data', OperatingSystem: 'Debian' };

/** `routes` give a body or `[status, body]`, by the end of a path. */
async function standIn(routes) {
  const calls = [];
  const server = createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, 'http://engine');
    const call = { path: pathname, query, raw: await text(request) };
    calls.push(call);
    const route = Object.entries({ '/info': () => INFO, ...routes }).find(([end]) => pathname.endsWith(end));
    const answer = route?.[1](call) ?? {};
    const [status, body] = typeof answer[0] === 'number' ? answer : [200, answer];
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  const socket = join(scratch(), 'engine.sock');
  await once(server.listen(socket), 'listening');
  const engine = { docker: connectDocker(`unix://${socket}`), installId: 'test' };
  return {
    ...engine,
    gateway: new Gateway(engine, Buffer.alloc(32)),
    sent: (end) => calls.filter(({ path }) => path.endsWith(end)).map(({ raw }) => raw),
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}

describe('on Podman', () => {
  function podman() {
    const names = new Set();
    return standIn({
      '/info': () => ({ ...INFO, ID: randomUUID(), BuildahVersion: '1.28.2' }),
      '-run/json': () => (names.size > 0 ? { State: { Status: 'created' } } : [404, {}]),
      '/json': () => ({ Config: { Cmd: ['serve'] }, State: { Status: 'running' } }),
      '/containers/create'({ query, raw }) {
        const name = query.get('name');
        if (/uid=/.test(raw)) {
          return [500, { message: 'unknown mount option "uid=1000": invalid mount option' }];
        }
        if (names.has(name)) {
          return [
            500,
            {
              message: `the container name "${name}" is already in use by 1f. You have to remove that container to be able to reuse that name: that name is already in use`,
            },
          ];
        }
        names.add(name);
        return [201, { Id: name }];
      },
    });
  }

  test('the engine keeps its identity', async () => {
    using engine = await podman();

    expect(await identityOf(engine.docker)).toBe(await identityOf(engine.docker));
  });

  test('a second try finds its sandbox, whose volumes are labelled, belong to root and copy nothing', async () => {
    using engine = await podman();
    const sandbox = new Sandbox({ engine, gateway: engine.gateway }, { id: 'run', turn: 1 });

    // Both find no container, as a stale try and its successor would.
    await Promise.all(
      [1, 2].map(() => sandbox.create({ image: 'image', limits: DEFAULT_LIMITS, parts: [] })),
    );

    expect(JSON.parse(engine.sent('/volumes/create')[0])).toEqual({
      Name: 'runtree-test-run',
      Labels: {
        'runtree.install': 'test',
        'runtree.run': 'run',
        'runtree.turn': '1',
        'runtree.collector-parts': '[]',
      },
      DriverOpts: { o: 'uid=0,gid=0' },
    });
    expect(JSON.parse(engine.sent('/containers/create')[0]).HostConfig.Binds).toEqual([
      'runtree-test-run:/work:rw,nocopy',
      expect.stringMatching(':/runtree/runtime:ro,nocopy$'),
      'runtree-test-socket:/runtree/socket:ro,nocopy',
    ]);
  });

  test("a service's folders belong to its user", async () => {
    using engine = await podman();

    await new ServiceContainer(engine, { id: 'run', turn: 1 }, 'db', { image: 'db' }).start({});

    expect(JSON.parse(engine.sent('/containers/create')[0]).HostConfig.Tmpfs['/run']).toContain(',U,');
  });
});

test.each([
  ['Docker on Linux', {}, 'host', false],
  ['Docker Desktop', { OperatingSystem: 'Docker Desktop' }, 'host', true],
  ['userns-remap', { SecurityOptions: ['name=seccomp,profile=builtin', 'name=userns'] }, 'bridge', true],
])("with %s, the gateway is told how to reach the user's machine", async (_, info, network, needsName) => {
  using engine = await standIn({
    '/info': () => ({ ...INFO, ...info }),
    '-gateway/json': () => [404, {}],
    '/exec': () => [500, {}],
    '/start': () => [204],
  });

  await engine.gateway.grant('run', { hosts: [] });

  expect(JSON.parse(engine.sent('/containers/create')[0]).HostConfig.NetworkMode).toBe(network);
  expect(engine.sent('/archive').at(-1).includes('"machineHost":"host.docker.internal"')).toBe(needsName);
});

test('a sandbox does not start without its limits on memory and processes, and tells of a lost one on CPUs', () => {
  const limits = { Memory: 1e9, PidsLimit: 512, CpuQuota: 200_000 };

  expect(checkLimits(limits)).toEqual([]);
  expect(() => checkLimits({ ...limits, Memory: 0, PidsLimit: null })).toThrow(
    'controller for memory or pids',
  );
  expect(checkLimits({ ...limits, CpuQuota: 0 })).toEqual([
    { type: 'notice', text: expect.stringContaining('the limit on CPUs') },
  ]);
});

describe('on an API that has dropped its deprecated fields', () => {
  test('a build or a pull that fails says why', async () => {
    const failing = () => ({ errorDetail: { message: 'no such base' } });
    using engine = await standIn({ '/build': failing, '/images/create': failing });
    const recipe = { tag: 'mine', files: {}, args: {} };

    await expect(buildImage(engine.docker, recipe, {}, () => {})).rejects.toThrow('no such base');
    await expect(pullImage(engine.docker, 'mine', () => {})).rejects.toThrow('no such base');
  });

  test("volumes' sizes are known", async () => {
    const Items = [{ Name: 'work', UsageData: { Size: 7 } }];
    using engine = await standIn({
      '/system/df': ({ query }) => ({
        VolumeUsage: { TotalSize: 7, ...(query.get('verbose') && { Items }) },
      }),
    });

    expect(await volumeSizes(engine.docker)).toEqual(Items);
  });
});
