import { PAUSE } from '../support/api';
import { dockerProxy } from '../support/docker-proxy';
import { Stack } from '../support/stack';
import { until } from '../support/until';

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
  expect(await api.get('/engines')).toMatchObject({
    queuedRuns: 3,
    oldestQueuedAt: (await waiting[0].events())[0].at,
  });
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
