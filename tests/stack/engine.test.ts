import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { PAUSE } from '../support/api';
import { scratch } from '../support/repo';
import { Stack } from '../support/stack';
import { until } from '../support/until';

/** A socket in front of the engine, which the test can take away. */
function dockerProxy() {
  const path = join(scratch(), 'docker.sock');
  const sockets = new Set();
  let hanging = false;
  const server = createServer((client) => {
    sockets.add(client);
    if (hanging) return;
    const engine = connect(process.env.TEST_DOCKER_HOST.replace('unix://', ''));
    pipeline(client, engine, client, () => sockets.delete(client));
  });
  return {
    host: `unix://${path}`,
    open: () => once(server.listen(path), 'listening'),
    hang() {
      for (const socket of sockets) socket.destroy();
      hanging = true;
    },
    close() {
      hanging = false;
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

let proxy, stack, api;
beforeAll(async () => {
  proxy = dockerProxy();
  await proxy.open();
  stack = await new Stack(undefined, { DOCKER_HOST: proxy.host, RUNTREE_SLOTS: '1' }).up();
  api = await stack.newWorkspace();
});
afterAll(async () => {
  await stack.destroy();
  proxy.close();
});

test('runs past the slots wait as queued and start in order; a cancelled one gives up its place', async () => {
  const first = await (await api.start(PAUSE)).paused();
  const waiting = [];
  for (let count = 0; count < 4; count++) waiting.push(await api.start('true'));
  const [cancelled] = waiting.splice(1, 1);

  expect(await cancelled.cancel()).toMatchObject({ status: 'cancelled', startedAt: null });
  expect(await Promise.all(waiting.map(async (run) => (await run.read()).status))).toEqual([
    'queued',
    'queued',
    'queued',
  ]);
  await first.resume();

  const runs = await Promise.all([first, ...waiting].map((run) => run.finished()));
  const moments = runs.flatMap(({ startedAt, finishedAt }) => [startedAt, finishedAt]);
  expect(moments).toEqual(moments.toSorted());
  expect(runs.map(({ status }) => status)).toEqual(Array(4).fill('succeeded'));
});

test('with Docker down a run fails with that reason, doctor names the fix, and the next run works', async () => {
  proxy.close();
  try {
    expect(await (await api.start('true')).finished()).toMatchObject({
      outcome: 'error',
      failure: { code: 'docker_unavailable', message: expect.stringContaining('Start Docker') },
    });
    expect(await stack.cli(['doctor'])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/failed +docker +does not answer. Start it/),
    });
  } finally {
    await proxy.open();
  }

  expect(await (await api.start('echo back')).output()).toEqual(['back']);
});

test('a short outage of Docker does not disturb a run', async () => {
  const run = await (await api.start(`${PAUSE}; echo after`)).paused();

  proxy.close();
  await until('the worker to notice', () =>
    new RegExp(`${run.id}.*A step of the run failed`).test(stack.logs),
  );
  await run.resume();
  await proxy.open();

  expect(await run.output()).toEqual(['paused', 'after']);
  expect((await run.read()).status).toBe('succeeded');
});

test('after a long outage the run has failed, and its edits and its log are saved once Docker is back', async () => {
  const run = await (await api.start(`echo partial > a.txt; ${PAUSE}; echo alone`)).paused();

  proxy.close();
  await run.resume();
  const { failure } = await run.finished().finally(() => proxy.open());

  expect(failure.code).toBe('docker_unavailable');
  await until('the sweep', async () => (await stack.resources()).length === 0);
  expect((await run.diff()).toString()).toContain('+partial');
  expect(await run.texts('output')).toEqual(['paused', 'alone']);
});

test('an engine that hangs fails the run too', async () => {
  proxy.hang();

  const { failure } = await (await api.start('true')).finished().finally(() => {
    proxy.close();
    return proxy.open();
  });

  expect(failure).toEqual({ code: 'docker_unavailable', message: expect.stringContaining('hangs') });
});
