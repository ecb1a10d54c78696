import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { GATEWAY_SOCKET } from '../../images/layout';
import { PAUSE } from '../support/api';
import { dockerProxy } from '../support/docker-proxy';
import { makeRepo } from '../support/repo';
import { Stack } from '../support/stack';
import { temporalOf } from '../support/temporal';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';

let proxy, stack, api;
beforeAll(async () => {
  proxy = dockerProxy();
  await proxy.open();
  stack = await new Stack(undefined, { DOCKER_HOST: proxy.host }).up();
  api = await stack.newWorkspace();
});
afterAll(async () => {
  await stack.destroy();
  proxy.close();
});

test('work that cannot be verified for now is kept until it can', async () => {
  const repo = makeRepo();
  const project = await api.project(repo.path);
  const run = await (await api.start(`echo b > a.txt; ${PAUSE}`, { project })).paused();
  rmSync(join(stack.home, 'mirrors', project.id), { recursive: true });
  renameSync(repo.path, `${repo.path}-away`);

  await run.resume();
  expect((await run.finished()).failure.code).toBe('repo_unreachable');
  renameSync(`${repo.path}-away`, repo.path);

  await until('the sweep', async () => (await stack.resources()).length === 0);
  expect((await run.diff()).toString()).toContain('+b');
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

test('a run whose salvage hangs, and then fails, holds up the sweep of no other', async () => {
  const stuck = await (await api.start(`echo partial > a.txt; ${PAUSE}`)).paused();
  const other = await startWorkflow(api, '\n  ask: { kind: human, next: done }\n  done: { kind: end }');
  await other.at('ask');
  await using temporal = await temporalOf(stack);

  proxy.hang();
  try {
    for (const { id } of [stuck, other]) await temporal.workflow.getHandle(id).terminate();
    expect((await other.finished()).failure.code).toBe('terminated');
  } finally {
    proxy.close();
  }
  const { failure } = await stuck.finished().finally(() => proxy.open());

  expect(failure.code).toBe('terminated');
  await until('the sweep', async () => (await stack.resources()).length === 0);
  expect((await stuck.diff()).toString()).toContain('+partial');
});

test('an engine that hangs fails a run too, in its first try or a later one', async () => {
  await using temporal = await temporalOf(stack);
  proxy.hang();
  const runs = [await api.start('true'), await api.start('true')];
  await temporal.loseTry(runs[1].id);

  const ended = await Promise.all(runs.map((run) => run.finished())).finally(() => {
    proxy.close();
    return proxy.open();
  });

  const failure = { code: 'docker_unavailable', message: expect.stringContaining('hangs') };
  expect(ended).toMatchObject([{ failure }, { failure }]);
});

test('a gateway that Docker cannot start again is replaced, and one that has lost its socket ends', async () => {
  const gateway = () => stack.gateway.inspect().catch(() => undefined);
  const blocked = await gateway();
  proxy.refuseOnce(/-gateway\/start/, 'id already in use');
  await stack.gateway.kill();

  const replaced = await until('another gateway', async () => {
    const found = await gateway();
    return found?.State.Running && found.Id !== blocked.Id && found;
  });
  expect(await (await api.start('true')).finished()).toMatchObject({ status: 'succeeded' });

  const removal = await stack.gateway.exec({ Cmd: ['rm', GATEWAY_SOCKET] });
  (await removal.start({ Detach: true })).resume();
  await until('it to end', async () => (await gateway()).State.StartedAt !== replaced.State.StartedAt);
  expect(await (await api.start('true')).finished()).toMatchObject({ status: 'succeeded' });
});

test('an engine that hangs on one container is unhealthy, and is not taken for lost', async () => {
  const engineIs = (state) =>
    until(`the engine to be ${state}`, async () => (await api.get('/engines')).engines[0].state === state);
  await engineIs('ready');

  proxy.hangOn(/-gateway\/json/);
  await engineIs('unhealthy').finally(() => {
    proxy.close();
    return proxy.open();
  });

  await engineIs('ready');
});
