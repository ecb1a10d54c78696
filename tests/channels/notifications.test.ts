import { Webhook } from 'standardwebhooks';
import { newSigningSecret } from '../../domain/channel/kinds';
import { notify } from '../../operations/notifications/notify';
import { openDatabase } from '../../store/database';
import { fakeTelegram, receiver, smtpServer } from '../support/channels';
import { CALL_USD, SONNET, spendsForever } from '../support/claude';
import { scriptedModel } from '../support/model';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { TEST_CERTIFICATE } from '../support/web-server';
import { startWorkflow } from '../support/workflow';

const ENDS = '\n  done: { kind: end }';
const FAILS = "\n  done: { kind: end, status: failed, message: 'No <!channel> luck' }";
const ASKS = '\n  review: { kind: human, next: done }\n  done: { kind: end }';

const stack = new Stack(undefined, { NODE_EXTRA_CA_CERTS: TEST_CERTIFICATE });
let api;
beforeAll(() => stack.up());
afterAll(() => stack.destroy());
beforeEach(async () => (api = await stack.newWorkspace()));
afterEach(() => stack.sql('UPDATE channels SET enabled = false'));

const signingSecret = newSigningSecret();
const addWebhook = ({ url }, more = {}) =>
  api.post('/channels', { name: url, kind: 'webhook', credentials: { url, signingSecret }, ...more });
const history = async ({ id }) => (await api.get(`/channels/${id}/notifications`)).items.toReversed();
const errorOf = ({ id }) => until('an error', async () => (await api.get(`/channels/${id}`)).lastError);
const finished = async (...workflow) => (await startWorkflow(api, ...workflow)).finished();

test('a channel that is down shows its error, and gets what is still news once it is back, after a restart', async () => {
  let isDown = true;
  await using hook = await receiver(() => (isDown ? [503, 'Down for /secret-path'] : [200, 'ok']));
  const channel = await addWebhook(hook);
  const run = await startWorkflow(api, ASKS);
  expect(await errorOf(channel)).toBe('The server answered 503');
  await run.decide('review', 'approve');
  expect((await run.finished()).status).toBe('succeeded');
  await until('a second attempt', async () =>
    (await history(channel)).some(
      ({ event, attempts, error }) => event === 'run_finished' && attempts === 2 && error,
    ),
  );

  await stack.crash('worker');
  isDown = false;
  const [{ raw, headers }] = await hook.got(1);

  expect(new Webhook(signingSecret).verify(raw, headers)).toMatchObject({ type: 'run_finished' });
  const ids = hook.calls
    .filter(({ body }) => body.type === 'run_finished')
    .map((call) => call.headers['webhook-id']);
  expect(new Set(ids).size).toBe(1);
  await until('an empty outbox', async () => (await api.get(`/channels/${channel.id}`)).pending === 0);
  expect((await history(channel)).map(({ event, status }) => [event, status])).toEqual([
    ['approval_needed', 'obsolete'],
    ['run_finished', 'sent'],
  ]);
});

test('a paused trigger is told of only if its transaction commits', async () => {
  await using hook = await receiver();
  const channel = await addWebhook(hook);
  const scope = { workspaceId: (await api.get('/me')).workspace.id };
  const data = { trigger: { id: channel.id, name: 'nightly' }, reason: 'It failed 5 times.' };
  const db = openDatabase(stack.record.databaseUrl);
  const pause = (then) =>
    db.$transaction((tx) => notify(tx, scope, { event: 'trigger_paused', ...data }).then(then));

  await expect(pause(() => Promise.reject(new Error('Undone')))).rejects.toThrow('Undone');
  await pause(() => {}).finally(() => db.$disconnect());

  expect([await hook.got(1), await history(channel)]).toMatchObject([
    [{ body: { type: 'trigger_paused', data } }],
    { length: 1 },
  ]);
});

test('two workers send each message once', async () => {
  await using hook = await receiver();
  await using worker = stack.startWorker();
  await worker.ready;
  const channel = await addWebhook(hook);
  const project = await api.project();

  const runs = await Promise.all([1, 2, 3, 4].map(() => finished(ENDS, { project })));
  await until('an empty outbox', async () => (await api.get(`/channels/${channel.id}`)).pending === 0);

  expect(hook.calls.map(({ body }) => body.data.run.id).sort()).toEqual(runs.map(({ id }) => id).sort());
});

test('Slack hears only of the events and projects that it asks for, and its Retry-After holds the whole channel', async () => {
  await using slack = await receiver();
  slack.faults.push({ answer: [429, 'rate_limited', { 'retry-after': '4' }] });
  const project = await api.project();
  const credentials = { url: slack.url };
  const channel = await api.post('/channels', {
    name: 'alerts',
    kind: 'slack',
    events: ['run_failed'],
    projectIds: [project.id],
    credentials,
  });

  await Promise.all([finished(ENDS, { project }), finished(FAILS)]);
  await finished(FAILS, { project, title: '<!everyone> & *co*' });
  expect(await errorOf(channel)).toBe('The server answered 429: rate_limited');
  await finished(FAILS, { project });
  const [first] = await slack.got(2);

  expect(first.at - slack.calls[0].at).toBeGreaterThanOrEqual(4000);
  expect(slack.calls[0].body.text).toBe('Run failed: &lt;!everyone&gt; &amp; *co* (shop)');
  expect(await history(channel)).toHaveLength(2);
});

test('mail goes over STARTTLS, and nothing in a title or message becomes a header', async () => {
  await using smtp = await smtpServer('made-up-password');
  const settings = {
    host: '127.0.0.1',
    port: smtp.port,
    username: 'bot',
    from: 'bot@example.com',
    to: ['lead@example.com'],
  };
  const channel = await api.post('/channels', {
    name: 'lead',
    kind: 'email',
    settings,
    credentials: { password: 'a-wrong-password' },
  });
  const edit = (changes) => api.patch(`/channels/${channel.id}`, changes);

  const nodes = '\n  done: { kind: end, message: "Bcc: spy@example.com\\r\\n.\\r\\n<b>Grüße</b>" }';
  await finished(nodes, { title: 'Café =?utf-8?q?=0ABcc:_spy?=' });
  expect(await errorOf(channel)).toBe('Invalid login: 535 Wrong password [redacted:password]');
  await edit({ credentials: { password: 'made-up-password' } });
  const mail = await until('the mail', () => smtp.mails[0]);

  expect(mail).toMatchObject({
    secure: true,
    recipients: ['lead@example.com'],
    subject: 'Run succeeded: Café = ?utf-8?q?=0ABcc:_spy?= (shop)',
    text: expect.stringContaining('Bcc: spy@example.com\n.\n<b>Grüße</b>'),
    html: false,
  });
  expect([mail.headers.has('bcc'), mail.headers.get('auto-submitted')]).toEqual([false, 'auto-generated']);

  await edit({ settings: { to: ['lead@example.com', 'nobody@example.com'] } });
  await finished(ENDS);
  expect(await errorOf(channel)).toContain('all but nobody@example.com');
  expect([(await history(channel)).at(-1).status, smtp.mails.length]).toEqual(['failed', 2]);
  expect([stack.logs, await stack.dump()].join()).not.toMatch(/a-wrong-password|made-up-password/);

  const moved = { enabled: false, settings: { security: 'none' } };
  await expect(edit(moved)).rejects.toThrow('credentials.password: must be given again');
  expect((await edit({ ...moved, settings: { security: 'none', username: null } })).settings.security).toBe(
    'none',
  );
});

test('a budget that stops two branches is told once, and then the end of their workflow', async () => {
  await using hook = await receiver();
  await using model = await scriptedModel(api, spendsForever());
  const channel = await addWebhook(hook);
  const spender = `{ kind: agent, model: ${SONNET.model}, prompt: Spend }`;

  await finished(`\n  spend: { kind: workflow, parallel: { a: ${spender}, b: ${spender} } }`, {
    head: `budget: { usd: ${2 * CALL_USD} }`,
  });

  expect((await hook.got(2)).map(({ body }) => body)).toMatchObject([
    { type: 'budget_reached', data: { run: { kind: 'agent', failure: { code: 'budget_exceeded' } } } },
    { type: 'run_failed', data: { run: { parentRunId: null } } },
  ]);
  expect([await history(channel), model.requests.length > 0]).toMatchObject([{ length: 2 }, true]);
});

test("no redirect is followed, and only the install's admin may name a private address", async () => {
  await using elsewhere = await receiver();
  await using moved = await receiver(() => [307, '', { location: elsewhere.url }]);
  const channel = await addWebhook(moved);
  expect(await api.post(`/channels/${channel.id}/test`)).toEqual({ error: 'The server answered 307' });

  // As if its name had come to stand for a private address.
  await stack.sql('UPDATE channels SET may_reach_private = false WHERE id = $1', [channel.id]);
  expect((await api.post(`/channels/${channel.id}/test`)).error).toContain('127.0.0.1 is a private address');
  expect([moved.calls.length, elsewhere.calls.length]).toEqual([1, 0]);

  api = await stack.newWorkspace({ isInstallAdmin: false });
  await expect(addWebhook(elsewhere)).rejects.toThrow('403 credentials.url: is a private address');
});

test('the CLI adds, tests, edits, links and removes channels', async () => {
  await using telegram = await fakeTelegram();
  await using hook = await receiver();
  const cli = (line, input?) =>
    stack.cli(['channels', ...line.split(' ')], { env: { RUNTREE_TOKEN: api.token }, input });
  const printed = async (...command) => {
    const { stdout, stderr } = await cli(...command);
    return stdout + stderr;
  };

  expect(await printed(`add telegram team --api-url ${telegram.url}`, `${telegram.botToken}\r\n`)).toContain(
    'Added team',
  );
  expect(await cli('test team')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has no chat id'),
  });
  await cli('edit team --chat -900 --events run_failed,approval_needed');
  expect(await printed('test team')).toBe('Sent a test to team.\n');
  expect(telegram.messages(-900)).toHaveLength(1);
  expect(await printed('show team')).toMatch(/Events +run_failed, approval_needed/);
  expect(await printed('edit team --host mail')).toContain(
    '--host is not for a channel of the kind telegram',
  );
  expect(await printed('add slack alerts made-up-secret')).toMatch(/^(?!.*made-up).*type or pipe it/);

  await telegram.say(11, /\/link .*/.exec(await printed('link team'))[0]);
  expect(await printed('log team')).toMatch(/reply +- +sent/);
  const [, account] = /^(\w{8}) +team +User 11 +admin/m.exec(await printed('accounts'));
  expect(await printed(`unlink ${account}`)).toBe('Unlinked User 11.\n');

  const [secret] = /whsec_\S+/.exec(await printed('add webhook pager', hook.url));
  await cli('test pager');
  expect(new Webhook(secret).verify(hook.calls[0].raw, hook.calls[0].headers)).toMatchObject({
    type: 'test',
  });
  await cli('remove team');
  expect(await printed('list')).toMatch(/^NAME.*\npager +webhook +its URL +last sent .*\n$/);
});
