import { generateKeyPairSync } from 'node:crypto';
import { Client } from 'pg';
import { fakeDiscord, fakeTelegram } from '../support/channels';
import { join, newToken } from '../support/people';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { startSource } from '../support/workflow';

const SHIP = `
name: ship
inputs:
  goal: { type: string }
  tries: { type: integer, default: 1 }
nodes:
  review: { kind: human, message: 'Ship \${{ inputs.goal }}?', next: { approve: done, reject: drop } }
  done: { kind: end, message: Shipped }
  drop: { kind: end, status: cancelled }
`;
const EPHEMERAL = { asymmetricMatch: (flags) => (flags & 64) !== 0 };
const [ADA, VAL, STRANGER] = [11, 12, 13];

const stack = new Stack();
let api, project;
beforeAll(() => stack.up());
afterAll(() => stack.destroy());
beforeEach(async () => {
  api = await stack.newWorkspace();
  project = await api.project();
  await api.post('/workflows', { source: SHIP, projectId: project.id });
});
afterEach(() => stack.sql('UPDATE channels SET enabled = false'));

const codeFor = async (user, channel) => (await user.post(`/channels/${channel.id}/link-codes`)).code;
const roots = async () => (await api.get('/runs?parentRunId=none')).items;

describe('Telegram', () => {
  let telegram, channel;
  beforeEach(async () => {
    telegram = await fakeTelegram();
    channel = await api.post('/channels', { name: 'team', ...telegram.channel() });
  });
  afterEach(() => telegram[Symbol.asyncDispose]());

  const say = async (...typed) => (await telegram.say(...typed)).text;
  const link = async (user, id) =>
    expect(await say(id, `/link ${await codeFor(user, channel)}`)).toMatch(/^Linked/);

  test('starts a workflow, approves it by button and brings the result back, across restarts of the worker', async () => {
    await link(await join(api, 'ada'), ADA);
    expect((await telegram.got(1, '/setMyCommands'))[0].body.commands).toContainEqual(
      expect.objectContaining({ command: 'run' }),
    );

    const update = telegram.typed(ADA, '/run@Runtree_Bot Ship goal=“the tries=2 fix” tries=3', -900);
    telegram.deliver(update, update);
    const approval = await telegram.message(-900, 'Approval needed');
    expect(approval.text).toContain('ship › review (shop)\n\nShip the tries=2 fix?');

    await stack.crash('worker');
    telegram.deliver(update);
    expect(await telegram.press(ADA, approval, 'approve')).toBe('ada chose approve.');
    const result = await telegram.message(-900, 'Run succeeded');

    const [run, ...others] = await roots();
    expect([run, others]).toMatchObject([
      {
        triggerKind: 'manual',
        triggerContext: { channel: 'telegram', actor: 'ada', chatId: '-900', chatUserId: '11' },
        input: { inputs: { goal: 'the tries=2 fix', tries: 3 } },
      },
      [],
    ]);
    expect(result.text).toMatch(new RegExp(`Shipped\n.*\nOpen: ${api.url}/runs/${run.id}$`));
    expect(await telegram.press(ADA, approval, 'reject')).toBe('ada has already decided: approve.');
    expect(
      telegram
        .messages(-900)
        .map(({ text }) => text.split('\n')[0])
        .sort(),
    ).toEqual(['Approval needed', 'Decided', 'Run succeeded', 'Started']);
    expect(
      (await api.get('/audit?actor=ada')).items.filter((entry) => entry.channel === 'telegram'),
    ).toMatchObject([
      { action: 'Decide a human run', details: { choice: 'approve' } },
      { action: 'Start a run', subjectId: run.id },
      { action: 'Link a chat account' },
    ]);
  });

  test('leaves the approval to somebody else, where the project asks for that', async () => {
    await api.patch(`/projects/${project.id}`, { requireOtherApprover: true });
    await link(await join(api, 'ada'), ADA);
    await link(await join(api, 'val'), VAL);

    telegram.deliver(telegram.typed(ADA, '/run ship goal=it', -900));
    const approval = await telegram.message(-900, 'Approval needed');

    expect(await telegram.press(ADA, approval, 'approve')).toContain('you cannot approve it');
    expect(await telegram.press(VAL, approval, 'approve')).toBe('val chose approve.');
  });

  test('refuses a stranger, and gives everyone else the rights that they have now', async () => {
    const val = await join(api, 'val', 'viewer');
    await link(api, ADA);
    await link(val, VAL);
    await say(ADA, '/run ship it');
    const approval = await telegram.message(ADA, 'Approval needed');
    const [{ id }] = await roots();

    for (const text of ['/run ship it', '/status', `/cancel ${id}`]) {
      expect(await say(STRANGER, text)).toContain('not linked to a Runtree user');
    }
    expect(await telegram.press(STRANGER, approval, 'approve')).toContain('not linked');
    for (const text of ['/run ship it', '/task shop Do it', `/cancel ${id}`, `/restart ${id}`]) {
      expect(await say(VAL, text)).toContain('needs the role member');
    }
    expect(await telegram.press(VAL, approval, 'approve')).toContain('needs the role member');
    expect(await say(VAL, '/status')).toContain(`${id.slice(0, 8)} waiting: ship`);
    expect(await roots()).toMatchObject([{ status: 'waiting' }]);

    await api.patch(`/members/${val.id}`, { role: 'member' });
    expect(await telegram.press(VAL, approval, 'approve')).toBe('val chose approve.');
    await api.send('DELETE', `/members/${val.id}`);
    expect(await say(VAL, '/status')).toContain('not linked');
  });

  test('takes a code once, in time, however it is typed, and not after five guesses', async () => {
    const code = await codeFor(api, channel);
    expect(await stack.dump()).not.toContain(code.slice(0, 5));
    for (let guess = 0; guess < 5; guess++) {
      expect(await say(STRANGER, '/link 00000-00000')).toContain('is wrong');
    }
    expect(await say(STRANGER, `/link ${code}`)).toContain('too many codes');

    expect(await say(ADA, `/start ${code.toLowerCase().replace('-', ' ')}`)).toContain('You act as admin');
    expect(await say(VAL, `/link ${code}`)).toContain('is wrong, used or too old');
    const stale = await codeFor(api, channel);
    await stack.sql("UPDATE link_codes SET expires_at = now() - interval '1 s'");
    expect(await say(VAL, `/link ${stale}`)).toContain('is wrong, used or too old');
    expect((await (await newToken(api)).send('POST', `/channels/${channel.id}/link-codes`)).status).toBe(403);

    const [account] = (await api.get('/chat-accounts')).items;
    const bob = await join(api, 'bob');
    expect([
      (await bob.get('/chat-accounts')).items,
      (await bob.send('DELETE', `/chat-accounts/${account.id}`)).status,
    ]).toEqual([[], 404]);
    await api.send('DELETE', `/chat-accounts/${account.id}`);
    expect(await say(ADA, '/status')).toContain('not linked');
  });

  test("links the install's first admin, who has only a token", async () => {
    await using own = await fakeTelegram();
    const first = await stack.admin.post('/channels', { name: 'first', ...own.channel() });

    expect((await own.say(ADA, `/link ${await codeFor(stack.admin, first)}`)).text).toContain(
      'You act as admin',
    );
  });

  test('shows, cancels and restarts a workflow, and says what is wrong with a command', async () => {
    await link(api, ADA);
    await say(ADA, '/run ship two\nlines');
    const approval = await telegram.message(ADA, 'Approval needed');
    const id = (await roots())[0].id.slice(0, 8);

    telegram.deliver(telegram.typed(ADA, `/status ${id}`));
    const shown = await until(
      'the status',
      () => telegram.messages(ADA).filter((sent) => sent.reply_markup)[1],
    );
    expect(shown.reply_markup).toEqual(approval.reply_markup);
    expect(await say(ADA, `/restart ${id}`)).toContain('still waiting');
    expect(await say(ADA, `/cancel ${id}`)).toMatch(/^Cancelling/);
    await telegram.message(ADA, 'Run cancelled');
    expect(await telegram.press(ADA, approval, 'approve')).toBe('This run has already ended as cancelled.');

    for (const [typed, told] of [
      ['/run', 'Write /run <what> [inputs]'],
      ['/run shop', 'No workflow or task matches "shop". Try: ship.'],
      ['/run ship', 'inputs.goal: is required'],
      ['/run ship gaol=x', 'inputs.gaol: is not an input of this workflow. Did you mean'],
      ['/run ship goal=x tries=many', 'inputs.tries: must be of type integer'],
      ['/run ship x project=blog', 'No project matches "blog". Try: shop.'],
      ['/cancel 1', 'at least the first 4'],
      ['hello', `This chat's id: ${ADA}`],
    ]) {
      expect(await say(ADA, typed)).toContain(told);
    }
    expect(await say(ADA, `/restart ${id}`)).toMatch(/^Restarted/);
    expect((await roots()).map(({ input }) => input.inputs.goal)).toEqual(['two\nlines', 'two\nlines']);
  });

  test('makes a task, and runs and restarts a saved one', async () => {
    await link(api, ADA);
    await api.post('/profiles', { name: 'shell', agent: 'command' });
    const results = (count) =>
      until(
        'a result',
        () => telegram.messages(ADA).filter(({ text }) => text.startsWith('Run failed'))[count - 1],
      );

    await say(ADA, '/task Shop profile=shell exit 3');
    expect((await results(1)).text).toMatch(/^Run failed\nexit 3 \(shop\)\n\n.*3/);
    await say(ADA, '/run "exit 3"');
    await results(2);
    await say(ADA, `/restart ${(await roots())[0].taskId}`);
    await results(3);

    expect((await api.get('/tasks')).items).toMatchObject([{ prompt: 'exit 3', attempt: 3 }]);
  });

  test('waits as long as a 429 asks, and shows a token that is refused without showing the token', async () => {
    const tooMany = {
      ok: false,
      error_code: 429,
      description: 'Too Many Requests',
      parameters: { retry_after: 3 },
    };
    telegram.faults.push({ path: '/sendMessage', answer: [429, tooMany] });
    await say(ADA, '/help');
    const [refused, taken] = telegram.calls.filter(({ path }) => path.endsWith('/sendMessage'));
    expect(taken.at - refused.at).toBeGreaterThanOrEqual(3000);

    const edit = (botToken) => api.patch(`/channels/${channel.id}`, { credentials: { botToken } });
    const lastError = async () => (await api.get(`/channels/${channel.id}`)).lastError;
    await edit('1234:a-wrong-token');
    expect(await until('an error', lastError)).toBe('Telegram answered 401: Unauthorized');
    await edit(telegram.botToken);
    expect(await say(ADA, '/help')).toMatch(/^Runtree/);
    expect(await lastError()).toBeNull();
    expect([stack.logs, await stack.dump()].join()).not.toMatch(
      new RegExp(`a-wrong-token|${telegram.botToken}`),
    );
  });

  test('drops what was sent while it was disabled, and answers a flood from a stranger only in part', async () => {
    await link(api, ADA);
    await api.patch(`/channels/${channel.id}`, { enabled: false });
    await until('the poll to end', () =>
      telegram.calls.some(({ path, wasLeft }) => path.endsWith('/getUpdates') && wasLeft),
    );
    telegram.deliver(telegram.typed(ADA, '/run ship it'));
    await api.patch(`/channels/${channel.id}`, { enabled: true });

    telegram.deliver(...Array.from({ length: 12 }, () => telegram.typed(STRANGER, 'hello')));
    expect(await say(ADA, '/status')).toMatch(/^Nothing has run yet/);
    await until('an empty outbox', async () => (await api.get(`/channels/${channel.id}`)).pending === 0);
    expect(telegram.messages(STRANGER)).toHaveLength(8);
  });

  test('takes updates by webhook instead, with the secret token only', async () => {
    await link(api, ADA);
    await api.patch(`/channels/${channel.id}`, { settings: { receive: 'webhook' } });
    const hook = await until('the webhook', () => telegram.hook);
    const body = JSON.stringify(telegram.typed(ADA, '/run ship it'));
    const call = async (secret) =>
      (
        await fetch(hook.url, {
          method: 'POST',
          body,
          headers: { 'x-telegram-bot-api-secret-token': secret },
        })
      ).status;

    expect([await call(''), await call('wrong'), await roots()]).toEqual([401, 401, []]);
    expect(await Promise.all([call(hook.secret_token), call(hook.secret_token)])).toEqual([200, 200]);
    await telegram.message(ADA, 'Approval needed');
    await telegram.message(ADA, 'Started');
    expect([await roots(), telegram.messages(ADA)]).toMatchObject([{ length: 1 }, { length: 3 }]);

    await api.patch(`/channels/${channel.id}`, { settings: { receive: 'polling' } });
    expect([await say(ADA, '/status'), await call(hook.secret_token)]).toEqual([
      expect.stringContaining('waiting'),
      401,
    ]);
  });
});

describe('Discord', () => {
  let discord, channel;
  beforeEach(async () => {
    discord = await fakeDiscord();
    channel = await api.post('/channels', { name: 'team', ...discord.channel({ chatId: '500' }) });
    await send(discord.command('11', 'link', { code: await codeFor(api, channel) }));
  });
  afterEach(() => discord[Symbol.asyncDispose]());

  /** On a busy machine any answer may be promised first, and is then private. */
  async function send(interaction, options?) {
    const answer = await discord.deliver(channel, interaction, options);
    if (answer.type !== 5) return answer;
    const [{ body }] = await discord.got(1, `/webhooks/77/${interaction.token}/`);
    return { ...answer, data: { ...body, ...answer.data } };
  }
  const told = (text, isPrivate?) => ({
    data: { content: expect.stringContaining(text), ...(isPrivate && { flags: EPHEMERAL }) },
  });
  const ship = (userId = '11') => discord.command(userId, 'run', { what: 'ship', inputs: '@everyone ```' });

  test("starts a workflow once, approves it by button, and sends the result with the bot's token after a restart and a 429", async () => {
    const [{ body: commands }] = await discord.got(1, '/applications/77/commands');
    expect(commands.map(({ name }) => name)).toEqual([
      'run',
      'task',
      'status',
      'answer',
      'say',
      'cancel',
      'restart',
      'link',
      'help',
    ]);

    const interaction = ship();
    expect(await Promise.all([send(interaction), send(interaction)])).toMatchObject([
      told('Started'),
      told('Started'),
    ]);
    const approval = await discord.message('500', 'Approval needed');
    expect(approval).toMatchObject({ allowed_mentions: { parse: [] }, enforce_nonce: true });
    expect(approval.content.match(/```/g)).toHaveLength(2);

    await stack.crash('api');
    await until('the API', () => api.get('/me'));
    const limit = [429, { message: 'You are being rate limited.', retry_after: 2 }, { 'retry-after': '2' }];
    discord.faults.push({ path: '/channels/', answer: limit });
    expect(await send(discord.button('11', approval, 'approve'))).toMatchObject(told('admin chose approve'));
    await discord.message('500', 'Run succeeded');

    const refused = discord.calls.find(({ status }) => status === 429);
    const taken = await until('the retry', () =>
      discord.taken().find(({ body }) => body.nonce === refused.body.nonce),
    );

    expect(taken.at - refused.at).toBeGreaterThanOrEqual(2000);
    expect(await send(discord.button('11', approval, 'reject'))).toMatchObject(told('already decided', true));
    expect(await roots()).toMatchObject([
      { status: 'succeeded', triggerContext: { channel: 'discord', actor: 'admin' } },
    ]);
    expect(discord.messages('500').filter(({ content }) => /^..(Approval|Run)/.test(content))).toHaveLength(
      2,
    );
  });

  test('refuses a bad or old signature, a stranger, a viewer and a button of another workspace', async () => {
    const { privateKey: key } = generateKeyPairSync('ed25519');
    expect(await send({ type: 1 })).toEqual({ status: 200, type: 1 });
    expect((await send({ type: 1 }, { key })).status).toBe(401);
    expect((await send(ship(), { key })).status).toBe(401);
    expect((await send(ship(), { at: Date.now() - 3_600_000 })).status).toBe(401);
    expect((await fetch(channel.hookUrl, { method: 'POST' })).status).toBe(401);

    expect(await send(ship('13'))).toMatchObject(told('not linked', true));
    const code = await codeFor(await join(api, 'val', 'viewer'), channel);
    expect(await send(discord.command('12', 'link', { code }))).toMatchObject(told('You act as val', true));
    expect(await send(ship('12'))).toMatchObject(told('needs the role member', true));
    expect(await roots()).toEqual([]);

    const theirs = await startSource(await stack.newWorkspace(), SHIP, { inputs: { goal: 'x' } });
    const components = [
      { components: [{ label: 'approve', custom_id: `${(await theirs.at('review')).id}:0` }] },
    ];
    expect(await send(discord.button('11', { components }, 'approve'))).toMatchObject(
      told('There is no run', true),
    );
  });

  test('promises an answer when a command is held up, and gives it later', async () => {
    const blocker = new Client({ connectionString: stack.record.databaseUrl });
    await blocker.connect();
    await blocker.query('BEGIN; LOCK TABLE workflows');
    const interaction = ship();

    expect(await discord.deliver(channel, interaction).finally(() => blocker.end())).toMatchObject({
      type: 5,
    });
    const [late] = await discord.got(1, `/webhooks/77/${interaction.token}/messages/`);
    expect(late.body.content).toMatch(/^\*\*Started/);
    expect((await discord.message('500', 'Started')).content).toBe(late.body.content);
  });

  test('forgets its accounts, and wants its token again, when it is told to believe another key', async () => {
    const settings = { publicKey: '0'.repeat(64) };
    const refused = await api.send('PATCH', `/channels/${channel.id}`, { settings });
    expect(refused.body.detail).toMatch(/^credentials.botToken: must be given again/);
    await api.patch(`/channels/${channel.id}`, { name: 'renamed', settings: { chatId: null } });
    expect((await api.get('/chat-accounts')).items).toMatchObject([
      { chatName: 'user11', userName: 'admin' },
    ]);

    await api.patch(`/channels/${channel.id}`, { settings, credentials: { botToken: discord.botToken } });
    expect((await api.get('/chat-accounts')).items).toEqual([]);
  });
});
