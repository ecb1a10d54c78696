import { Client } from 'pg';
import { ASK, messagesOf, modelReplying } from '../messages/support';
import { startBatch } from '../support/batch';
import { WAIT } from '../support/claude';
import { bash } from '../support/model';
import { join } from '../support/people';
import { makeRepo } from '../support/repo';
import { directWith, ELSEWHERE, fakeSlack, GENERAL, MENTION, PRIVATE } from '../support/slack';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';

const SHIP = `
name: ship
inputs:
  goal: { type: string }
nodes:
  review: { kind: human, message: 'Ship \${{ inputs.goal }}?', approvers: [ada], next: { approve: done, reject: drop } }
  done: { kind: end, message: Shipped }
  drop: { kind: end, status: cancelled }
`;
const [ADA, BOB, VAL, STRANGER] = ['U0ADA', 'U0BOB', 'U0VAL', 'U0STRANGER'];

const stack = new Stack();
let api, project, slack, channel;
beforeAll(() => stack.up());
afterAll(() => stack.destroy());
beforeEach(async () => {
  api = await stack.newWorkspace();
  project = await api.project(makeRepo().clone('--bare').path, { baseBranch: 'main' });
  await api.post('/workflows', { source: SHIP, projectId: project.id });
  slack = await fakeSlack();
});
afterEach(async () => {
  await stack.sql('DELETE FROM channels');
  await slack[Symbol.asyncDispose]();
});

async function link(user, id) {
  const { code } = await user.post(`/channels/${channel.id}/link-codes`);
  await slack.say(id, `link ${code}`, directWith(id), 'Linked');
}
async function connect(chatId = GENERAL) {
  channel = await api.post('/channels', { name: 'team', ...slack.channel({ chatId }) });
  await link(await join(api, 'ada'), ADA);
}
const roots = async () => (await api.get('/runs?parentRunId=none')).items;
const finishRun = async (title) =>
  (await startWorkflow(api, '\n  done: { kind: end }', { title })).finished();
const errorIs = (pattern) =>
  until(`the error ${pattern}`, async () =>
    pattern.test((await api.get(`/channels/${channel.id}`)).lastError),
  );
const settled = async () => {
  await slack.acknowledged();
  await until(
    'no job',
    async () => (await stack.sql("SELECT FROM jobs WHERE kind IN ('slack', 'notification')")).length === 0,
  );
};

test('a workflow is started and approved in one thread, by those who may, and only once', async () => {
  await connect();
  await link(await join(api, 'bob'), BOB);
  await link(await join(api, 'val', 'viewer'), VAL);

  const start = slack.type(
    ADA,
    `${MENTION} run ship &lt;!channel&gt; &amp; <http://main.py|main.py>`,
    PRIVATE,
  );
  slack.deliver(start.envelope);
  const approval = await until('the approval', () =>
    slack.posts.find((each) => each.channel === PRIVATE && each.words.startsWith('*Approval')),
  );
  expect(approval).toMatchObject({
    words: expect.stringContaining('Ship <!channel> & main.py?'),
    subtype: 'thread_broadcast',
    unfurl_links: 'false',
    unfurl_media: 'false',
  });

  for (const [user, refusal] of [
    [STRANGER, 'send it with @Runtree link'],
    [VAL, 'needs the role member'],
    [BOB, 'Only ada may decide this'],
  ]) {
    expect(await slack.press(user, approval, 'approve', refusal)).toMatchObject({ onlyFor: user });
    expect(await slack.say(user, 'approve', start, refusal)).toMatchObject({ onlyFor: user });
  }
  await slack.say(ADA, 'Looks odd to me', start, 'No agent is at work');
  await slack.say(ADA, 'Approve.', start, 'ada chose approve.');
  await slack.post('Run succeeded');
  await slack.press(ADA, approval, 'reject', 'ada has already decided: approve.');
  await slack.say(ADA, `${MENTION} reject`, start, 'ada has already decided: approve.');
  await settled();

  expect(await roots()).toMatchObject([
    { status: 'succeeded', triggerContext: { channel: 'slack_app', actor: 'ada', chatId: PRIVATE } },
  ]);
  expect(slack.thread(start).sort()).toEqual([
    'Approval needed',
    'Decided',
    'Not done',
    'Run succeeded',
    'Started',
  ]);
  const inGeneral = slack.posts.find((each) => each.channel === GENERAL);
  expect(slack.thread(inGeneral)).toEqual(['Approval needed', 'Run succeeded']);
  expect(
    (await api.get('/audit?actor=ada')).items.filter((entry) => entry.channel === 'slack_app'),
  ).toMatchObject([
    { action: 'Decide a human run', details: { choice: 'approve' } },
    { action: 'Start a run' },
    { action: 'Link a chat account' },
  ]);

  // A word that was written before the next approval stood there does not decide it.
  const again = await slack.say(ADA, `${MENTION} restart`, start, 'Restarted');
  await until('the second approval', () => slack.thread(start).filter((each) => each.startsWith('Appr'))[1]);
  slack.type(ADA, 'approve', start, { ts: `${approval.ts}1` });
  await slack.post('not certain which approval', again);
  await slack.say(ADA, `${MENTION} cancel`, start, 'Run cancelled');
});

test('talk in a thread decides nothing by accident', async () => {
  await connect();
  const source = SHIP.replace('ship', 'poll').replace('reject: drop', "'no': drop");
  await api.post('/workflows', { source, projectId: project.id });
  const start = slack.type(ADA, `${MENTION} run poll ours`);
  await slack.post('Ship ours?');

  await slack.say(ADA, 'No.', start, 'To choose that, press its button');
  await slack.say(ADA, `${MENTION} approved, thanks`, start, "write just a choice's name");

  slack.type(ADA, `${MENTION} run ship theirs`);
  await slack.post('Ship theirs?');
  await slack.say(ADA, `${MENTION} status ${(await roots())[0].id}`, start, 'Ship theirs?');
  await slack.say(ADA, 'approve', start, 'not certain which approval');
  await slack.say(ADA, `${MENTION} status?`, start, 'Ship ours?');
  await slack.say(ADA, `${MENTION} no`, start, 'ada chose no.');
  expect((await slack.post('Run cancelled')).thread_ts).toBe(start.ts);
});

test("the project's review policy holds for a press and for a reply", async () => {
  await connect();
  await link(await join(api, 'bob'), BOB);
  await api.patch(`/projects/${project.id}`, { requireOtherApprover: true });
  const source = SHIP.replace('ship', 'pair').replace('[ada]', '[ada, bob]');
  await api.post('/workflows', { source, projectId: project.id });

  const start = slack.type(ADA, `${MENTION} run pair it`);
  const approval = await slack.post('only bob may approve this');
  await slack.press(ADA, approval, 'approve', 'You have started or steered this work');
  await slack.say(ADA, 'approve', start, 'You have started or steered this work');
  await slack.press(BOB, approval, 'approve', 'bob chose approve.');
});

test("replies answer an agent's questions and steer it, and only a mention follows it up", async () => {
  await connect();
  await using _ = await modelReplying(api, [bash("runtree ask 'Which currency?'"), bash(ASK), bash(WAIT)]);

  const start = slack.type(ADA, `${MENTION} task shop Round the totals.`);
  await slack.post('Which currency?');
  const run = api.handle((await roots())[0]);
  slack.type(ADA, `<@${BOB}> do you know?`, start);
  await slack.say(ADA, 'Euros &amp; cents', start, 'ada answered: Euros & cents');
  await slack.press(ADA, await slack.post('Half-up or half-even?'), 'half-even', 'ada answered: half-even');
  await until('the agent to be at work', async () => (await run.texts('tool_call')).length === 3);
  await slack.say(ADA, 'run the tests too', start, 'Sent to the agent');
  const setEnd = (end) => stack.sql('UPDATE runs SET pending_end = $2 WHERE id = $1', [run.id, end]);
  await setEnd({ status: 'succeeded' });
  await slack.say(ADA, 'Nearly there', start, 'No agent is at work');
  await setEnd(null);
  run.container = await run.findContainer();
  await run.resume();
  await run.finished();

  expect(await slack.say(ADA, 'Thanks!', start, 'No agent is at work')).toMatchObject({ onlyFor: ADA });
  const followed = await slack.say(ADA, `${MENTION} Add a test`, start, 'Started a follow-up');
  await until('its result', () => slack.thread(start).filter((each) => each.startsWith('Run '))[1]);

  expect((await messagesOf(run)).map(({ kind, text }) => [kind, text])).toEqual([
    ['answer', 'Euros & cents'],
    ['answer', 'half-even'],
    ['message', 'run the tests too'],
    ['follow_up', 'Add a test'],
  ]);
  expect(new Set(slack.posts.slice(1).map(({ thread_ts }) => thread_ts))).toEqual(
    new Set([followed.thread_ts]),
  );
});

test("a batch's button lands what it lists, and nothing once that has changed", async () => {
  await connect();
  const items = { totals: 'touch totals.txt', logo: 'touch logo.txt' };
  const batch = await startBatch(api, items, { project, land: 'merge' });
  const offer = await slack.post('Land 2 items on main');

  await api.post(`/runs/${batch.id}/batch/items/logo/cancel`);
  expect((await slack.press(ADA, offer, 'Land 2 items on main', 'Not done')).words).toContain('logo');
  expect((await slack.say(ADA, 'approve', offer, 'Not done')).words).toContain('logo');
  await slack.say(ADA, `${MENTION} Make it blue`, offer, 'Write to one of its items');

  const item = await slack.say(ADA, `${MENTION} status ${(await batch.item('logo')).runId}`, GENERAL, 'logo');
  await slack.say(ADA, `${MENTION} restart`, item, 'Restarted');
  const second = await slack.post('Land 2 items on main', offer);
  await slack.press(ADA, second, 'Land 2 items on main', 'ada chose approve.');
  await batch.itemIs('logo', 'landed');
  expect(second.thread_ts).toBe(offer.ts);
});

test("a batch item's question opens a thread of its own, where a reply answers it", async () => {
  await connect();
  await using _ = await modelReplying(api, [bash(ASK), bash('touch totals.txt')]);
  await startBatch(api, { totals: 'Round the totals.' }, { project, agent: 'claude', land: 'merge' });

  const question = await slack.post('Half-up or half-even?');
  await slack.say(ADA, 'Half-up, please', question, 'ada answered: Half-up, please');
  const offer = await slack.post('Land 1 item on main');

  expect([question.thread_ts, offer.thread_ts]).toEqual([undefined, undefined]);
  expect(slack.thread(question)).toEqual(['The agent has a question', 'Answered']);
  await slack.say(ADA, 'Thanks!', question, 'No agent is at work');
  await slack.say(ADA, 'approve', offer, 'ada chose approve.');
});

test('it acts on no edit, bot, outsider or file, and stores none of the talk around it', async () => {
  await connect();
  const command = `${MENTION} run ship it`;
  const blocker = new Client({ connectionString: stack.record.databaseUrl });
  await blocker.connect();
  await blocker.query('BEGIN; LOCK TABLE jobs IN SHARE MODE');
  slack.type(ADA, command, GENERAL, { subtype: 'message_changed' });
  slack.type(ADA, command, GENERAL, { bot_id: 'B0OTHER' });
  slack.type(ADA, 'run ship over lunch', slack.type(BOB, 'Lunch?'));
  await slack.acknowledged().finally(() => blocker.end());

  const outside = { user_team: 'T0THEIRS', outer: { is_ext_shared_channel: true } };
  const { code } = await api.post(`/channels/${channel.id}/link-codes`);
  await slack.post('Only members', slack.type(STRANGER, `${MENTION} link ${code}`, GENERAL, outside));
  await slack.post('no files', slack.type(ADA, command, GENERAL, { subtype: 'file_share', files: [{}] }));
  expect((await slack.say(ADA, 'hello', directWith(ADA), "chat's id")).words).toContain(
    '@Runtree task &lt;project&gt;',
  );
  for (let count = 0; count < 12; count++) slack.type(BOB, `${MENTION} status`, PRIVATE);
  await settled();

  expect(slack.posts.filter((each) => each.channel === PRIVATE)).toHaveLength(8);
  expect([await roots(), (await api.get('/chat-accounts')).items]).toMatchObject([[], [{ userName: 'ada' }]]);

  slack.type(ADA, command, GENERAL, { outer: { authorizations: [{ user_id: 'U0OTHER', is_bot: true }] } });
  await errorIs(/different Slack apps/);
});

test('nothing is acknowledged before it is stored, and a killed worker loses nothing', async () => {
  await connect();
  await settled();
  const blocker = new Client({ connectionString: stack.record.databaseUrl });
  await blocker.connect();
  await blocker.query('BEGIN; LOCK TABLE workflows');
  const stored = slack.type(ADA, `${MENTION} run ship stored`);
  await slack.acknowledged();
  await blocker.query('LOCK TABLE jobs IN SHARE MODE');
  const unstored = slack.type(ADA, `${MENTION} run ship unstored`);
  await until('the worker to try to store it', async () => {
    const waiting =
      "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%INSERT INTO jobs%'";
    return (await stack.sql(waiting)).length > 0;
  });
  expect(slack.unacknowledged.size).toBe(1);

  await stack.crash('worker').finally(() => blocker.end());
  await slack.post('Ship unstored?');
  await slack.post('Ship stored?');
  await settled();

  expect(await roots()).toHaveLength(2);
  for (const start of [stored, unstored]) {
    expect(slack.thread(start).sort()).toEqual(['Approval needed', 'Started']);
  }
});

test("one worker holds the connection through Slack's notices, a drop and nonsense", async () => {
  await using second = stack.startWorker();
  await connect();
  await second.ready;
  expect(slack.connections).toBe(1);

  const old = slack.giveNotice('warning');
  await slack.connected(2);
  await slack.post('Nothing has run yet', slack.type(ADA, `${MENTION} status`, GENERAL, { socket: old }));
  await slack.acknowledged();
  old.close();
  slack.dropConnections();
  await slack.say(ADA, `${MENTION} help`, GENERAL, "chat's id");

  const worker = stack.pid('worker');
  for (const socket of slack.sockets) socket.send('null');
  await slack.connected(4);
  slack.giveNotice('link_disabled');
  await errorIs(/Socket Mode has been turned off/);
  await errorIs(/^null$/);
  expect([stack.pid('worker'), slack.sockets.size]).toEqual([worker, 1]);

  await api.patch(`/channels/${channel.id}`, { enabled: false });
  await until('the connection to end', () => slack.sockets.size === 0);
});

test('a notification waits for an invitation, a rate limit, an outage and a new token, and each shows on the channel', async () => {
  await connect(ELSEWHERE);
  await finishRun('Uninvited');
  await errorIs(/not in the Slack channel. Invite it/);
  slack.invite(ELSEWHERE);
  await slack.post('Uninvited');

  slack.faults.push({ method: 'chat.postMessage', answer: [429, { 'retry-after': '2' }] });
  await finishRun('Limited');
  await slack.post('Limited');
  const [limited, taken] = slack.calls.filter(({ method }) => method === 'chat.postMessage').slice(-2);
  expect([limited.status, taken.at - limited.at >= 2000]).toEqual([429, true]);

  slack.isDown = true;
  slack.dropConnections();
  await errorIs(/Slack answered 503/);
  await finishRun('Outage');
  slack.isDown = false;
  await slack.post('Outage');
  await errorIs(/^null$/);

  const tokens = [slack.botToken, slack.appToken];
  slack.ended.set(slack.botToken, 'account_inactive');
  slack.emit({ type: 'app_uninstalled' });
  await errorIs(/bot token is that of an app that has been removed .* Install the app/);
  await finishRun('Revoked');
  slack.botToken += '2';
  await api.patch(`/channels/${channel.id}`, { credentials: { botToken: slack.botToken } });
  await slack.post('Revoked');
  await errorIs(/^null$/);

  slack.ended.set(slack.appToken, 'token_expired');
  slack.dropConnections();
  await errorIs(/app-level token has expired/);
  expect([stack.logs, await stack.dump()].join()).not.toMatch(new RegExp(tokens.join('|')));
});

test('the digest arrives, and work whose thread was deleted or locked gets a new one', async () => {
  await connect();
  const time = new Date(Date.now() + 12 * 3_600_000).toISOString().slice(11, 16);
  await api.patch(`/channels/${channel.id}`, { digest: { time } });
  const start = slack.type(ADA, `${MENTION} run ship it`);
  await slack.post('Approval needed');
  await finishRun('Held for the morning');
  await stack.sql('UPDATE channels SET digest_due_at = now()');
  expect(await slack.post('Held for the morning')).toMatchObject({
    words: expect.stringMatching(/^\*Today: /),
    thread_ts: undefined,
  });

  slack.remove(start);
  await api.post(`/runs/${(await roots()).at(-1).id}/cancel`);
  const result = await slack.post('Run cancelled');
  await slack.say(ADA, `${MENTION} restart`, result, 'Approval needed');
  await settled();
  expect(slack.thread(result).sort()).toEqual(['Approval needed', 'Restarted', 'Run cancelled']);

  slack.locked.add(result.ts);
  await api.post(`/runs/${(await roots())[0].id}/cancel`);
  expect(await slack.post('Run cancelled', result)).toMatchObject({ thread_ts: undefined });
});

test('tokens are checked before they are stored, and the CLI sets the app up', async () => {
  const { credentials, ...good } = slack.channel();
  const refusal = async (changed, user = api) => {
    const body = { name: 'team', ...good, credentials: { ...credentials, ...changed } };
    const { status, body: problem } = await user.send('POST', '/channels', body);
    return `${status} ${problem.detail}`;
  };
  expect(await refusal({ botToken: slack.appToken })).toMatch(/^400 credentials.botToken: .*xoxb-/);
  expect(await refusal({ botToken: `${slack.botToken}x` })).toMatch(/^400 credentials.botToken: .*is wrong/);
  expect(await refusal({ appToken: `${slack.appToken}x` })).toMatch(/^400 credentials.appToken: .*is wrong/);
  expect(await refusal({}, await stack.newWorkspace({ isInstallAdmin: false }))).toMatch(/^403 .*private/);
  const { scopes } = slack;
  slack.scopes = ['chat:write', 'im:history'];
  expect(await refusal({})).toContain('lacks channels:history, groups:history');
  Object.assign(slack, { scopes, isDown: true });
  expect(await refusal({})).toMatch(/^409 The tokens could not be checked.*503/);
  slack.isDown = false;

  const cli = async (line, input?) => {
    const args = ['channels', ...line.split(' ')];
    const { stdout, stderr } = await stack.cli(args, { env: { RUNTREE_TOKEN: api.token }, input });
    return stdout + stderr;
  };
  const link = new URL(/https:\S+/.exec(await cli('slack-manifest'))[0]);
  expect(JSON.parse(link.searchParams.get('manifest_json'))).toEqual(
    (await api.get('/slack-manifest')).manifest,
  );
  const add = `add slack_app team --api-url ${good.settings.apiUrl} --chat ${GENERAL}`;
  expect(await cli(add, `\uFEFF${slack.appToken} \r\n${slack.botToken}\r\n`)).toContain('/invite @Runtree');
  expect(await cli('test team')).toBe('Sent a test to team.\n');
  await slack.say(
    ADA,
    /@Runtree link .*/.exec(await cli('link team'))[0],
    directWith(ADA),
    'You act as admin',
  );
  expect(await cli('edit team --credential', `${slack.appToken}x`)).toContain('appToken: is wrong');
  expect(await cli('edit team --chat #general')).toContain('and not its name');
  expect(await refusal({}, await stack.newWorkspace())).toContain('needs a Slack app of its own');
});
