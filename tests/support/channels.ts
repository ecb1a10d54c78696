// The services that channels talk to, on loopback. Each refuses what the real one is documented to refuse.
import { generateKeyPairSync, randomInt, sign } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { simpleParser } from 'mailparser';
import { SMTPServer } from 'smtp-server';
import { until } from './until';

const newId = () => String(randomInt(1e13, 2 ** 47));

/** `answer` gives `[status, body, headers]`. Those queued in `faults` come first, for the paths that they match. */
export async function receiver(answer = () => [200, 'ok']) {
  const server = http.createServer(async (request, response) => {
    const raw = await text(request);
    const call = {
      path: request.url,
      headers: request.headers,
      raw,
      body: JSON.parse(raw || '{}'),
      at: Date.now(),
    };
    const fault = handle.faults.findIndex(({ path = '' }) => request.url.includes(path));
    const [status, body, headers] =
      fault < 0 ? await answer(call, response) : handle.faults.splice(fault, 1)[0].answer;
    handle.calls.push({ ...call, status, wasLeft: response.destroyed });
    const isText = typeof body === 'string';
    response.writeHead(status, { 'content-type': isText ? 'text/plain' : 'application/json', ...headers });
    response.end(isText ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const handle = {
    url: `http://127.0.0.1:${server.address().port}`,
    calls: [],
    faults: [],
    taken: (path = '') => handle.calls.filter((call) => call.status === 200 && call.path.includes(path)),
    got: (count, path?) =>
      until(`${count} calls`, () => handle.taken(path).length >= count && handle.taken(path)),
    [Symbol.asyncDispose]: async () => server.close().closeAllConnections(),
  };
  return handle;
}

export async function fakeTelegram() {
  const botToken = `1234:${newId()}made-up`;
  let updates = [];
  let lastUpdateId = 100;
  const refuse = (error_code, description) => [error_code, { ok: false, error_code, description }];

  const server = await receiver(async ({ path, body }, response) => {
    const [, token, method] = /^\/bot(.*)\/(\w+)$/.exec(path);
    if (token !== botToken) return refuse(401, 'Unauthorized');
    if (method === 'setWebhook') fake.hook = body;
    if (method === 'deleteWebhook') fake.hook = undefined;
    if (body.drop_pending_updates) updates = [];
    if (method === 'getMe') {
      return [200, { ok: true, result: { id: 1234, is_bot: true, username: 'runtree_bot' } }];
    }
    if (method === 'getUpdates') {
      if (fake.hook) return refuse(409, "Conflict: can't use getUpdates method while webhook is active");
      updates = updates.filter(({ update_id }) => update_id >= (body.offset ?? 0));
      await until('an update', () => updates.length > 0 || response.destroyed, body.timeout).catch(() => {});
      return [200, { ok: true, result: updates }];
    }
    if (method === 'sendMessage') {
      const buttons = body.reply_markup?.inline_keyboard.flat() ?? [];
      if (body.text.length > 4096) return refuse(400, 'Bad Request: message is too long');
      if (buttons.some(({ callback_data }) => Buffer.byteLength(callback_data) > 64)) {
        return refuse(400, 'Bad Request: BUTTON_DATA_INVALID');
      }
    }
    return [200, { ok: true, result: true }];
  });

  const fake = Object.assign(server, {
    botToken,
    hook: undefined,
    channel: (settings = {}) => ({
      kind: 'telegram',
      settings: { apiUrl: server.url, ...settings },
      credentials: { botToken },
    }),
    messages: (chatId) =>
      server
        .taken('/sendMessage')
        .map(({ body }) => body)
        .filter(({ chat_id }) => chat_id === String(chatId)),
    message: (chatId, start) =>
      until(`"${start}" in Telegram`, () =>
        fake.messages(chatId).findLast(({ text }) => text.startsWith(start)),
      ),
    typed: (userId, text, chatId = userId) => ({
      update_id: ++lastUpdateId,
      message: {
        message_id: lastUpdateId,
        date: 1_800_000_000,
        from: { id: userId, first_name: `User ${userId}` },
        chat: { id: chatId, type: chatId < 0 ? 'supergroup' : 'private' },
        text,
      },
    }),
    /** A reply to a message that the bot has sent, or to someone's copy of it. */
    replied(userId, sent, text, from = { id: 1234, is_bot: true, username: 'runtree_bot' }) {
      const update = fake.typed(userId, text, Number(sent.chat_id));
      update.message.reply_to_message = { message_id: 1, from, text: sent.text };
      return update;
    },
    deliver: (...more) => updates.push(...more),
    /** Returns the next message in that chat that is no notification. */
    say(userId, text, chatId = userId) {
      const replies = () =>
        fake.messages(chatId).filter((sent) => !/^(Approval needed|Run \w+)\n/.test(sent.text));
      const before = replies().length;
      fake.deliver(fake.typed(userId, text, chatId));
      return until(`an answer to ${text}`, () => replies()[before]);
    },
    /** Returns what the one who pressed it is shown. */
    async press(userId, message, label) {
      const { callback_data: data } = message.reply_markup.inline_keyboard
        .flat()
        .find(({ text }) => text === label);
      const id = newId();
      const from = { id: userId, first_name: `User ${userId}` };
      fake.deliver({
        update_id: ++lastUpdateId,
        callback_query: { id, from, data, message: { chat: { id: Number(message.chat_id) } } },
      });
      const answer = await until('the button to be answered', () =>
        server.taken('/answerCallbackQuery').find(({ body }) => body.callback_query_id === id),
      );
      return answer.body.text;
    },
  });
  return fake;
}

export async function fakeDiscord() {
  const botToken = `made.up.${newId()}`;
  const keys = generateKeyPairSync('ed25519');
  const publicKey = Buffer.from(keys.publicKey.export({ format: 'jwk' }).x, 'base64url').toString('hex');

  const server = await receiver(({ path, headers, body }) => {
    if (!path.includes('/webhooks/') && headers.authorization !== `Bot ${botToken}`) {
      return [401, { code: 0, message: '401: Unauthorized' }];
    }
    const isTooLong = body.content?.length > 2000 || body.nonce?.length > 25 || body.components?.length > 5;
    return isTooLong ? [400, { code: 50035, message: 'Invalid Form Body' }] : [200, {}];
  });

  const interaction = (type, userId, data, chatId) => ({
    id: newId(),
    token: `token-${newId()}`,
    type,
    data,
    channel: { id: chatId },
    member: { user: { id: userId, username: `user${userId}` } },
  });
  const fake = Object.assign(server, {
    botToken,
    channel: (settings = {}) => ({
      kind: 'discord',
      settings: { apiUrl: server.url, applicationId: '77', publicKey, ...settings },
      credentials: { botToken },
    }),
    messages: (chatId) => server.taken(`/channels/${chatId}/messages`).map(({ body }) => body),
    message: (chatId, headline) =>
      until(`"${headline}" in Discord`, () =>
        fake.messages(chatId).findLast(({ content }) => content.startsWith(`**${headline}`)),
      ),
    command(userId, name, values = {}, chatId = '500') {
      const options = Object.entries(values).map(([name, value]) => ({ name, value, type: 3 }));
      return interaction(2, userId, { type: 1, name, options }, chatId);
    },
    button(userId, message, label, chatId = '500') {
      const { custom_id } = message.components
        .flatMap((row) => row.components)
        .find((button) => button.label === label);
      return interaction(3, userId, { component_type: 2, custom_id }, chatId);
    },
    /** Sends the form that the bot has answered a button with. */
    filled(userId, { custom_id, components }, value, chatId = '500') {
      const fields = components.map(({ type, component: { type: inner, custom_id } }) => ({
        type,
        component: { type: inner, custom_id, value },
      }));
      return interaction(5, userId, { custom_id, components: fields }, chatId);
    },
    async deliver({ hookUrl }, sent, { key = keys.privateKey, at = Date.now() } = {}) {
      const body = JSON.stringify(sent);
      const timestamp = String(Math.floor(at / 1000));
      const response = await fetch(hookUrl, {
        method: 'POST',
        headers: {
          'content-type': 'application/json',
          connection: 'close',
          'x-signature-timestamp': timestamp,
          'x-signature-ed25519': sign(null, Buffer.from(timestamp + body), key).toString('hex'),
        },
        body,
      });
      return { status: response.status, ...(await response.json()) };
    },
  });
  return fake;
}

/** Takes mail from `bot` with that password, over STARTTLS, for anyone but `nobody@…` and, for now, `busy@…`. */
export async function smtpServer(password, options = {}) {
  const mails = [];
  const server = new SMTPServer({
    key: readFileSync(join(process.env.TEST_FOLDER, 'tls.key')),
    cert: readFileSync(join(process.env.TEST_FOLDER, 'tls.crt')),
    disableReverseLookup: true,
    closeTimeout: 1,
    ...options,
    onAuth: (auth, _session, done) =>
      auth.password === password
        ? done(null, { user: auth.username })
        : done(new Error(`Wrong password ${auth.password}`)),
    onRcptTo({ address }, _session, done) {
      const responseCode = { nobody: 550, busy: 451 }[address.split('@')[0]];
      done(responseCode && Object.assign(new Error('Not for this one'), { responseCode }));
    },
    async onData(stream, { envelope, secure }, done) {
      mails.push({
        ...(await simpleParser(stream)),
        secure,
        recipients: envelope.rcptTo.map(({ address }) => address),
      });
      done();
    },
  });
  server.on('error', () => {});
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    port: server.server.address().port,
    mails,
    [Symbol.asyncDispose]: () => new Promise((resolve) => server.close(resolve)),
  };
}
