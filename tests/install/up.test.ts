import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { PAUSE } from '../support/api';
import { CLI } from '../support/cli';
import { sharedStack, Stack } from '../support/stack';

let shared;
beforeAll(async () => (shared = await sharedStack()));

test('a first start prints the addresses, runs the sample, and says what to try next, once', async () => {
  await using stack = await new Stack(undefined, { RUNTREE_TOKEN: 'chosen-by-the-admin' }).up(CLI, {
    sample: true,
  });
  const [, temporalWeb] = /Temporal Web +(\S+)/.exec(stack.printed);
  const [, run] = /runtree diff (\w+)/.exec(stack.printed);

  expect(stack.printed).toContain(`API           ${stack.record.url}`);
  expect(stack.printed).toMatch(/fix +succeeded.*proof +succeeded.*review +waiting/s);
  expect(stack.printed).toContain('The tests fail without this change');
  expect((await fetch(temporalWeb)).status).toBe(200);
  expect(stack.admin.token).toBe('chosen-by-the-admin');
  expect((await stack.cli(['diff', run])).stdout).toContain('+exports.sum = (a, b) => a + b;');
  await stack.cli(['decide', run, 'approve']);
  const [sample] = (await stack.admin.get('/runs?parentRunId=none')).items;
  expect((await stack.admin.handle(sample).finished()).status).toBe('succeeded');
  for (const file of ['token', 'secrets.key', 'stack.json']) {
    expect(statSync(join(stack.home, file)).mode & 0o077).toBe(0);
  }

  await stack.signal('up', 'SIGINT');
  expect(['api', 'worker', 'temporal', 'postgres'].filter((name) => stack.pid(name))).toEqual([]);
  await stack.up(CLI, { sample: true });
  expect(stack.printed).not.toContain('sample');
});

test('a second install can use the same servers and engine, and stopping it leaves the first alone', async () => {
  const run = await (await shared.admin.start(PAUSE)).paused();
  await shared.sql('CREATE DATABASE second');
  const { databaseUrl, temporalAddress } = shared.record;
  const settings = {
    DATABASE_URL: databaseUrl.replace(/postgres$/, 'second'),
    TEMPORAL_ADDRESS: temporalAddress,
  };
  {
    await using second = await new Stack(undefined, settings).up(CLI, { sample: true });
    expect([second.pid('postgres'), second.pid('temporal')]).toEqual([undefined, undefined]);
    expect((await second.admin.get('/runs?parentRunId=none')).items).toMatchObject([
      { title: 'sample', status: 'waiting' },
    ]);
  }

  await run.resume();
  expect((await run.finished()).status).toBe('succeeded');
});

test('--no-sample leaves the sample out', () => {
  expect(shared.printed).toContain('Runtree is running');
  expect(shared.printed).not.toContain('sample');
});

test('a second `up` of one install is refused, and disturbs nothing', async () => {
  const api = readFileSync(join(shared.home, 'pids/api.pid'), 'utf8');

  expect(await shared.cli(['up'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('already running'),
  });
  expect(shared.pid('api')).toBe(Number(api));
});

test.each([
  ['a taken port', () => ({ RUNTREE_PORT: new URL(shared.record.url).port }), /is taken.*RUNTREE_PORT/],
  ['a port that is no number', () => ({ RUNTREE_PORT: 'eighty' }), /RUNTREE_PORT: must be a port number/],
  [
    'an engine that does not answer',
    () => ({ DOCKER_HOST: `unix://${shared.home}/none.sock` }),
    /No Docker engine answers.*DOCKER_HOST/,
  ],
  [
    'a missing database',
    () => ({
      DATABASE_URL: `${shared.record.databaseUrl}_absent`,
      TEMPORAL_ADDRESS: shared.record.temporalAddress,
    }),
    /Could not prepare the database.*does not exist/,
  ],
])('%s stops the start with a message that names the cause', async (_, settings, message) => {
  await expect(new Stack(undefined, settings()).up()).rejects.toThrow(message);
});
