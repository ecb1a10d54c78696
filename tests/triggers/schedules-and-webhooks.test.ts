import { Client } from 'pg';
import { controlQueue } from '../../domain/run/orchestration';
import { MAX_DELIVERIES_PER_MINUTE } from '../../domain/trigger/delivery';
import { receiver } from '../support/channels';
import { SONNET } from '../support/claude';
import { refusal, scriptedModel } from '../support/model';
import { Stack } from '../support/stack';
import { temporalOf } from '../support/temporal';
import { addTrigger, saveWorkflow } from '../support/triggers';
import { until } from '../support/until';
import { workflowHandle } from '../support/workflow';

const ASKS = `
  review: { kind: human, message: Ship it?, next: done }
  done: { kind: end }`;
const FAILS = `
  done: { kind: end, status: failed, message: The registry is gone }`;

let stack, api, minutely;
beforeAll(async () => {
  stack = await new Stack().up();
  // Made first, so that its minute passes during the other tests.
  api = await stack.newWorkspace();
  minutely = await schedule(undefined, { every: null, cron: '* * * * *', timezone: 'Asia/Kathmandu' });
});
beforeEach(async () => (api = await stack.newWorkspace()));
afterEach(async () => {
  for (const { id } of (await api.get('/triggers')).items) await api.send('DELETE', `/triggers/${id}`);
});
afterAll(() => stack.destroy());

const schedule = async (nodes, more = {}) =>
  addTrigger(api, {
    kind: 'schedule',
    every: '1s',
    workflowId: (await saveWorkflow(api, { nodes })).id,
    ...more,
  });
const webhook = async (more = {}) =>
  addTrigger(api, { kind: 'webhook', workflowId: (await saveWorkflow(api)).id, ...more });
const runsOf = (trigger, count) =>
  until(`${count} runs`, async () => {
    const runs = await trigger.runs();
    return runs.length >= count && runs;
  });
const scheduleId = ({ id }) => `${controlQueue(stack.record.installId)}-schedule-${id}`;
const inTemporal = (temporal, trigger, fits = (found) => found) =>
  until('the schedule to be so in Temporal', async () => {
    const found = await temporal.schedule.getHandle(scheduleId(trigger)).describe();
    return fits(found) && found;
  });

describe('a schedule', () => {
  test('fires a task before and after a restart of everything, once for each time', async () => {
    const task = await api.task('cat "$RUNTREE_INPUTS"');
    const trigger = await addTrigger(api, {
      kind: 'schedule',
      taskId: task.id,
      every: '3s',
      inputs: { at: '${{ payload.scheduledAt }}' },
    });
    const [first] = await runsOf(trigger, 1);
    expect(JSON.parse((await api.handle(first).output()).join(''))).toEqual({
      at: first.triggerContext.scheduledAt,
    });

    await stack.cli(['down']);
    await stack.up();
    const restarted = new Date().toISOString();
    const later = await until('a later time to fire', async () =>
      (await trigger.runs()).find(({ triggerContext }) => triggerContext.scheduledAt > restarted),
    );
    await api.post(`${trigger.path}/pause`);

    expect(await api.handle(later).finished()).toMatchObject({
      status: 'succeeded',
      taskId: task.id,
      triggerKind: 'schedule',
      triggerContext: { triggerId: trigger.id, trigger: 'A task' },
    });
    const times = (await trigger.runs()).map(({ triggerContext }) => Date.parse(triggerContext.scheduledAt));
    expect(new Set(times).size).toBe(times.length);
    expect(times.filter((time) => time % 3000 !== 0)).toEqual([]);
  });

  test('has in Temporal the times of its preview, and is put right after a change there', async () => {
    await using temporal = await temporalOf(stack);
    const timing = { cron: '30 4 13 * fri', timezone: 'asia/kolkata' };
    const [changed, deleted, untouched] = await Promise.all(
      [1, 2, 3].map(() => schedule(undefined, { every: null, ...timing })),
    );
    const { times } = await api.get(`/schedule-preview?${new URLSearchParams(timing)}`);
    const isRight = ({ info, state }) =>
      !state.paused && times.every(({ at }, index) => info.nextActionTimes[index]?.toISOString() === at);
    for (const trigger of [changed, deleted, untouched]) await inTemporal(temporal, trigger, isRight);

    const { action } = await inTemporal(temporal, changed);
    const orphan = await temporal.schedule.create({
      scheduleId: scheduleId({ id: api.token }),
      spec: {},
      action,
    });
    const foreign = await temporal.schedule.create({ scheduleId: 'someone-elses', spec: {}, action });
    await temporal.schedule.getHandle(scheduleId(deleted)).delete();
    await temporal.schedule
      .getHandle(scheduleId(changed))
      .update((found) => ({ ...found, spec: { cronExpressions: ['0 0 1 1 *'] } }));

    await inTemporal(temporal, changed, (found) => found.info.lastUpdatedAt && isRight(found));
    await inTemporal(temporal, deleted, isRight);
    const isGone = (handle) =>
      handle.describe().then(
        () => false,
        ({ name }) => name === 'ScheduleNotFoundError',
      );
    await until('the orphan to go', () => isGone(orphan));
    expect(await isGone(foreign)).toBe(false);
    expect((await inTemporal(temporal, untouched)).info.lastUpdatedAt).toBeUndefined();

    await api.post(`${changed.path}/pause`);
    await api.send('DELETE', deleted.path);
    await inTemporal(temporal, changed, ({ state }) => state.paused);
    await until('the deleted one to go', () => isGone(temporal.schedule.getHandle(scheduleId(deleted))));
  });

  test.each([
    ['Europe/Berlin', '30 2 25-31 3,10 */7'],
    ['Europe/Berlin', '30 1 25-31 10 */7'],
    ['America/New_York', '30 1 1-7 11 */7'],
  ])('fires once on the Sundays that the clocks change in %s, at %s', async (timezone, cron) => {
    await using temporal = await temporalOf(stack);
    const { info } = await inTemporal(temporal, await schedule(undefined, { every: null, cron, timezone }));
    const onTheClock = (date) => date.toLocaleString('sv', { timeZone: timezone });
    const readings = info.nextActionTimes.slice(0, 5).map(onTheClock);

    expect(readings.map((reading) => reading.slice(11))).toEqual(Array(5).fill(`0${cron[3]}:30:00`));
    const years = readings.map((reading) => Number(reading.slice(0, 4)));
    expect(years).toEqual(years.map((_, index) => years[0] + index));
  });

  test('does not start a time that no worker took within the catch-up window, and says so', async () => {
    await using temporal = await temporalOf(stack);
    const trigger = await schedule(undefined, { every: '52w', catchUp: '10s' });
    await inTemporal(temporal, trigger);
    const worker = stack.pid('worker');
    process.kill(worker, 'SIGSTOP');
    try {
      await temporal.schedule.getHandle(scheduleId(trigger)).trigger();
      const { info } = await inTemporal(temporal, trigger, (found) => found.info.numActionsTaken === 1);
      await until('the window to pass', () => Date.now() - info.recentActions[0].takenAt > 10_500);
    } finally {
      process.kill(worker, 'SIGCONT');
    }
    expect((await trigger.handled(1))[0].reason).toBe('No worker was running within 10s of this time.');
    expect(await trigger.runs()).toEqual([]);
  });

  test('catches up on an outage of Temporal only as far as its window, and logs the rest', async () => {
    const trigger = await schedule(undefined, { catchUp: '10s', filter: 'false' });
    await trigger.handled(1);
    const [temporal, stopped] = [stack.pid('temporal'), Date.now()];
    process.kill(temporal, 'SIGSTOP');
    await until('the window to pass', () => Date.now() - stopped > 14_000).finally(() =>
      process.kill(temporal, 'SIGCONT'),
    );

    const missed = await trigger.delivery('the missed times', ({ summary }) =>
      /^\d+ missed time/.test(summary),
    );
    expect(missed.reason).toBe('Temporal was down for longer than the catch-up window of 10s.');
  });

  test('skips only the project whose run is active, and says so', async () => {
    const projectIds = [(await api.project()).id, (await api.project()).id];
    const trigger = await schedule(ASKS, { projectIds, every: '52w' });
    const [stuck, other] = (await api.post(`${trigger.path}/run`)).starts;
    const decided = workflowHandle(api, { id: other.runId });
    await decided.decide('review', 'approve');
    await decided.finished();

    const again = () => api.send('POST', `${trigger.path}/run`, {}, { 'idempotency-key': 'once' });
    await api.post(`${trigger.path}/pause`);
    const { body } = await again();
    expect(body.starts).toMatchObject([
      { status: 'declined', reason: `The run ${stuck.runId} is still waiting.` },
      { status: 'started' },
    ]);
    expect((await again()).body).toEqual(body);

    await api.patch(trigger.path, { overlap: 'replace' });
    await api.post(`${trigger.path}/run`);
    expect((await api.handle({ id: stuck.runId }).finished()).status).toBe('cancelled');
    expect(await trigger.runs()).toHaveLength(5);
  });

  test("queues one time behind a run, also while that waits out a provider's limit", async () => {
    await using temporal = await temporalOf(stack);
    await using model = await scriptedModel(api, [() => refusal(429, 'Slow down')]);
    const settings = { name: 'patient', ...SONNET, limits: { retrySeconds: 0 }, onLimit: { action: 'wait' } };
    const task = await api.task('Do it', {
      agent: null,
      profileId: (await api.post('/profiles', settings)).id,
    });
    const trigger = await addTrigger(api, {
      kind: 'schedule',
      taskId: task.id,
      every: '1s',
      overlap: 'queue',
    });

    const [first, second] = await runsOf(trigger, 2);
    const { finishedAt, continuedInRunId } = await api.handle(first).finished();
    expect(continuedInRunId).toBe(second.id);
    const { action } = (await inTemporal(temporal, trigger)).info.recentActions[0];
    await until('its workflow to have looked again', async () => {
      const { events } = await temporal.workflow.getHandle(action.workflow.workflowId).fetchHistory();
      return events.some(
        (event) =>
          event.timerStartedEventAttributes && event.eventTime.seconds * 1000 > Date.parse(finishedAt) + 1000,
      );
    });
    const taken = async () => (await trigger.deliveries()).filter(({ status }) => status !== 'refused');
    expect(await taken()).toHaveLength(1);
    await trigger.delivery('the dropped times', ({ summary }) => /^\d+ dropped time/.test(summary));

    await api.patch(`/tasks/${task.id}`, { agent: 'command', profileId: null, prompt: 'true' });
    await api.handle(second).cancel();
    await until('the queued time', async () => (await taken())[1]);
    const [before, queued] = await taken();
    const timeOf = async ({ id }) => Date.parse((await api.get(`/deliveries/${id}`)).payload.scheduledAt);
    expect((await timeOf(queued)) - (await timeOf(before))).toBe(1000);
  });

  test('pauses itself after repeated failures, with one notice, and counts afresh when resumed', async () => {
    await using pager = await receiver();
    await api.post('/channels', {
      name: 'pager',
      kind: 'slack',
      events: ['trigger_paused'],
      credentials: { url: pager.url },
    });
    const trigger = await schedule(FAILS, { name: 'nightly', pauseAfterFailures: 2, overlap: 'queue' });
    const paused = () => until('it to pause', async () => (await trigger.read()).pauseReason);

    expect(await paused()).toMatch(/^Paused after 2 failures in a row. The last: .*The registry is gone/);
    expect((await pager.got(1))[0].raw).toContain('nightly');
    expect(await trigger.runs()).toHaveLength(2);

    await api.post(`${trigger.path}/resume`);
    await paused();
    expect(await trigger.runs()).toHaveLength(4);
    expect(await pager.got(2)).toHaveLength(2);
  });
});

describe('a delivery', () => {
  test('starts one run on each project, though the worker dies half-way and two others go on', async () => {
    const projectIds = [(await api.project()).id, (await api.project()).id];
    const hook = await webhook({ projectIds });
    const blocker = new Client({ connectionString: stack.record.databaseUrl });
    await blocker.connect();
    await blocker.query('BEGIN');
    await blocker.query('SELECT FROM projects WHERE id = $1 FOR UPDATE', [projectIds[1]]);

    expect((await hook.call({})).status).toBe(202);
    await runsOf(hook, 1);
    await stack.crash('worker');
    await api.patch(hook.path, { filter: 'false' });
    await using second = stack.startWorker();
    await Promise.all([blocker.end(), second.ready]);

    expect((await hook.handled(1))[0].starts).toMatchObject([{ status: 'started' }, { status: 'started' }]);
    expect((await hook.runs()).map(({ projectId }) => projectId)).toEqual(projectIds);
  });

  test("is refused past the rate, which strangers' requests do not use up", async () => {
    const hook = await webhook({ filter: 'false' });
    const flood = async (headers) => {
      const statuses = new Set();
      for (let sent = 0; sent < MAX_DELIVERIES_PER_MINUTE; sent++) {
        statuses.add((await hook.call({}, headers(sent))).status);
      }
      return [...statuses];
    };
    const proven = (key) => ({ authorization: `Bearer ${hook.secret}`, 'idempotency-key': key });

    expect(await flood((sent) => ({ authorization: `Bearer ${sent}` }))).toEqual([401]);
    expect((await hook.deliveries()).length).toBeLessThan(3);
    expect(await flood(proven)).toEqual([202]);

    const { status, headers, body } = await hook.call({});
    expect([status, headers.get('retry-after')]).toEqual([429, '60']);
    expect(body.detail).toContain('120 deliveries a minute');
    expect((await hook.call({}, proven(0))).status).toBe(202);
  });

  test('is refused if too large or not JSON, and is kept with a NUL, a BOM or no body', async () => {
    const { id: workflowId } = await saveWorkflow(api, { inputs: '{ payload: { type: object } }' });
    const hook = await addTrigger(api, { kind: 'webhook', workflowId });
    for (const [body, status, detail] of [
      [JSON.stringify('x'.repeat(1024 * 1024)), 413, 'body: must be at most 1 MB'],
      ['a=1', 400, 'body: must be JSON'],
      ['['.repeat(5000) + ']'.repeat(5000), 400, 'body: must be nested at most 32 deep'],
    ]) {
      expect(await hook.call(body)).toMatchObject({ status, body: { detail } });
    }
    for (const body of ['\uFEFF{ "text": "a\\u0000b" }\r\n', '']) {
      expect((await hook.call(body)).status).toBe(202);
    }

    const runs = await runsOf(hook, 2);
    expect(runs.map(({ input }) => input.inputs.payload)).toEqual([{ text: 'a\uFFFDb' }, {}]);
  });
});

test('the CLI adds, changes, runs and removes triggers', async () => {
  const { name } = await saveWorkflow(api, {
    inputs: '{ goal: { type: string }, tries: { type: integer, default: 1 } }',
  });
  const cli = async (...args) => {
    const { stdout, stderr } = await stack.cli(['triggers', ...args], { env: { RUNTREE_TOKEN: api.token } });
    return stdout + stderr;
  };
  const target = ['--workflow', name, '--project', 'shop', '-i', 'tries=2', '-i'];

  expect(
    await cli(
      'add',
      'schedule',
      '--name',
      'nightly',
      '--cron',
      '30 2 * * 1-5',
      '--timezone',
      'Europe/Berlin',
      ...target,
      'goal=Update',
    ),
  ).toMatch(/When +At 02:30, Monday through Friday \(Europe\/Berlin\)\nNext +\w+day/);
  expect(await cli('edit', 'nightly', '--every', '52w', '--unset', 'inputs.tries')).toMatch(
    /Every 52w[^]*Inputs +goal: "Update"\nOverlap/,
  );
  expect(await cli('pause', 'nightly')).toContain('Paused by');
  expect(await cli('run', 'nightly')).toMatch(/^Delivery \w+ started: run \w+\n$/);

  const added = await cli(
    'add',
    'webhook',
    '--name',
    'alerts',
    '--filter',
    'payload.urgent',
    ...target,
    'goal=${{ payload.title }}',
  );
  const [, url, secret] = /Address +(\S+)\nSecret +(\S+)/.exec(added);
  const answer = await fetch(url, {
    method: 'POST',
    headers: { authorization: `Bearer ${secret}` },
    body: '{ "title": "Cart", "urgent": false }',
  });
  const id = (await answer.json()).deliveryId.slice(0, 8);
  await until('it to be declined', async () =>
    (await cli('deliveries', 'alerts')).includes('The filter is not true'),
  );
  await cli('edit', 'alerts', '--unset', 'filter');
  expect(await cli('retry', 'alerts', id)).toContain('started');
  expect(await cli('deliveries', 'alerts', id)).toContain('"title": "Cart"');
  expect((await api.get('/runs?triggerKind=webhook')).items[0].input.inputs).toEqual({
    goal: 'Cart',
    tries: 2,
  });

  expect(await cli('remove', 'alerts')).toBe('Removed the trigger alerts.\n');
  expect(await cli()).toMatch(/^TRIGGER.*\n\w+ +nightly +schedule +paused +- +Every 52w\n$/);
});

test('a cron expression fires on the minute', async () => {
  const [run] = await until(
    'its first minute',
    async () => (await minutely.runs()).length > 0 && minutely.runs(),
    75,
  );
  expect(run.triggerContext.scheduledAt).toMatch(/:00\.000Z$/);
});
