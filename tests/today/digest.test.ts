import { newSigningSecret } from '../../domain/channel/kinds';
import { notify } from '../../operations/notifications/notify';
import { openDatabase } from '../../store/database';
import { startBatch } from '../support/batch';
import { fakeTelegram, receiver } from '../support/channels';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';

const FAILS = "\n  done: { kind: end, status: failed, message: 'No <!channel> luck' }";
const asks = (more = '') => `\n  review: { kind: human, next: done, ${more} }\n  done: { kind: end }`;

const stack = new Stack();
let api;
beforeAll(() => stack.up());
afterAll(() => stack.destroy());
beforeEach(async () => (api = await stack.newWorkspace()));
afterEach(() => stack.sql('UPDATE channels SET enabled = false'));

/** Half a day from now, so that only a test makes it due. */
const time = new Date(Date.now() + 12 * 3_600_000).toISOString().slice(11, 16);
const addWebhook = ({ url }, more = { digest: { time } }) =>
  api.post('/channels', {
    name: url,
    kind: 'webhook',
    credentials: { url, signingSecret: newSigningSecret() },
    ...more,
  });
const makeDue = ({ id }, ago = '0 s') =>
  stack.sql('UPDATE channels SET digest_due_at = now() - $2::interval WHERE id = $1', [id, ago]);
const log = async ({ id }) =>
  (await api.get(`/channels/${id}/notifications`)).items
    .toReversed()
    .map(({ event, status }) => `${event} ${status}`);
const logged = (channel, line) => until(line, async () => (await log(channel)).includes(line));
const failure = async (title, more = {}) => (await startWorkflow(api, FAILS, { title, ...more })).finished();

test('a night is one message, with what no row tells of, sent once by two workers after days of downtime', async () => {
  await using hook = await receiver();
  await using worker = stack.startWorker();
  const project = await api.project();
  const channel = await addWebhook(hook, { digest: { time }, projectIds: [project.id] });
  await failure('Of another project', { project: await api.project(undefined, { name: 'blog' }) });
  await failure('Broken', { project });
  await api.post('/today/dismissals', { ids: [(await failure('Dismissed', { project })).id] });
  await (await startWorkflow(api, asks(), { project, title: 'Ship it' })).at('review');
  const db = openDatabase(stack.record.databaseUrl);
  const paused = {
    event: 'trigger_paused',
    trigger: { id: channel.id, name: 'nightly' },
    reason: 'It failed.',
  };
  await notify(db, { workspaceId: (await api.get('/me')).workspace.id }, paused).finally(() =>
    db.$disconnect(),
  );
  await worker.ready;

  await makeDue(channel, '3 days');
  await logged(channel, 'digest sent');

  expect(hook.calls.map(({ body }) => body)).toMatchObject([
    {
      type: 'digest',
      data: {
        today: { ready: [{ title: 'Ship it' }], failed: [{ title: 'Broken' }] },
        others: [
          { headline: 'Run failed', title: 'Dismissed' },
          { headline: 'Trigger paused', title: 'nightly' },
        ],
      },
    },
  ]);
  expect(await log(channel)).toEqual([
    ...['run_failed', 'run_failed', 'approval_needed', 'trigger_paused'].map((event) => `${event} digested`),
    'digest sent',
  ]);
  expect((await api.get(`/channels/${channel.id}`)).digestDueAt).toBe(channel.digestDueAt);
});

test('what was held outlasts a crash and a digest that never got through, and is told only once', async () => {
  let isDown = true;
  await using hook = await receiver(() => (isDown ? [503, 'Down'] : [200, 'ok']));
  const channel = await addWebhook(hook);
  await api.post('/today/dismissals', { ids: [(await failure('Dismissed')).id] });
  await makeDue(channel, '1 day');
  await until('a failed attempt', () => hook.calls.length > 0);
  await makeDue(channel);
  await logged(channel, 'digest obsolete');
  expect(await log(channel)).toEqual(['run_failed held', 'digest obsolete', 'digest pending']);

  await stack.crash('worker');
  isDown = false;
  await logged(channel, 'digest sent');
  await makeDue(channel);

  await until('an empty morning', async () => (await log(channel))[3] === 'digest obsolete');
  expect(hook.taken().map(({ body }) => body.data.others)).toMatchObject([[{ title: 'Dismissed' }]]);
});

test('an approval that would time out is sent at once, and turning the digest off sends what was held', async () => {
  await using telegram = await fakeTelegram();
  const channel = await api.post('/channels', { name: 'team', ...telegram.channel({ chatId: '-5' }) });
  const edit = (...flags) =>
    stack.cli(['channels', 'edit', 'team', ...flags], {
      env: { RUNTREE_TOKEN: api.token },
    });
  expect((await edit('--quiet-from', '19:00')).stderr).toContain('The channel has no digest');
  expect((await edit('--digest', time, '--timezone', 'UTC')).stdout).toContain(`a digest at ${time} (UTC)`);
  const project = await api.project();
  await failure('Broken', { project });
  await startWorkflow(api, asks('timeout: 1h'), { project, title: 'Urgent' });
  await telegram.message(-5, 'Approval needed');
  expect(await log(channel)).toContain('run_failed held');

  await edit('--digest', '');

  const { text } = await telegram.message(-5, 'Today: 1 ready to land, 1 could not be done');
  expect(text).toMatch(/Could not be done \(1\)\n• Broken\n {2}.*No <!channel> luck/);
  expect(await api.get(`/channels/${channel.id}`)).toMatchObject({ digest: null, digestDueAt: null });
});

test("without a digest, a batch's failed items and gates send no message of their own", async () => {
  await using hook = await receiver();
  const channel = await addWebhook(hook, {});
  const batch = await startBatch(
    api,
    { gate: 'touch bad', script: 'exit 1' },
    { verify: { test: '! test -e bad' } },
  );

  await batch.finished();

  await logged(channel, 'run_failed sent');
  expect(await log(channel)).toEqual(['run_failed sent']);
});
