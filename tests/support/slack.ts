// One Slack workspace with one app, on loopback: the Web API and Socket Mode, as docs.slack.dev describes them.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';
import { SLACK_MANIFEST } from '../../domain/channel/slack-app';
import { until } from './until';

export const BOT = 'U0BOT';
export const MENTION = `<@${BOT}>`;
export const [GENERAL, PRIVATE, ELSEWHERE] = ['C0GENERAL', 'C0PRIVATE', 'C0ELSEWHERE'];
export const directWith = (user) => `D${user}`;

const TEAM = 'T0OURS';
const SUBSCRIPTIONS = {
  channel: ['message.channels', 'channels:history'],
  group: ['message.groups', 'groups:history'],
  im: ['message.im', 'im:history'],
};

/** Whether Block Kit takes these blocks. */
export function areValidBlocks(blocks) {
  const fits = (text, limit) => typeof text === 'string' && text.length > 0 && text.length <= limit;
  const has = (list, limit, check) => list?.length > 0 && list.length <= limit && list.every(check);
  const isButton = ({ type, text, action_id: id }, _index, all) =>
    type === 'button' &&
    text.type === 'plain_text' &&
    fits(text.text, 75) &&
    fits(id, 255) &&
    all.filter((other) => other.action_id === id).length === 1;
  const checks = {
    section: ({ text }) => fits(text.text, 3000),
    context: ({ elements }) => has(elements, 10, ({ text }) => fits(text, 3000)),
    actions: ({ elements }) => has(elements, 25, isButton),
    rich_text: ({ elements }) =>
      has(elements, 50, (part) => has(part.elements, 50, ({ text }) => fits(text, 12_000))),
  };
  return has(blocks, 50, (block) => checks[block.type]?.(block));
}

/** What a person reads of a message. */
const wordsOf = (blocks) =>
  blocks
    .filter(({ type }) => type !== 'actions')
    .map(({ text, elements }) => text?.text ?? elements[0].text ?? elements[0].elements[0].text)
    .join('\n');

export async function fakeSlack() {
  const { oauth_config: oauth, settings } = SLACK_MANIFEST.manifest;
  const tickets = new Set();
  const unacknowledged = new Map();
  const deleted = new Set();
  const conversations = { [GENERAL]: 'channel', [PRIVATE]: 'group', [ELSEWHERE]: 'channel' };
  const joined = new Set([GENERAL, PRIVATE]);
  const typeOf = (channel) => (channel?.startsWith('D') ? 'im' : conversations[channel]);
  const isMember = (channel) => typeOf(channel) === 'im' || joined.has(channel);
  let clock = 100_000;
  const newTs = () => `1800000000.${++clock}`;

  function post(method, { channel, thread_ts: parent, user, text, ...given }) {
    const blocks = JSON.parse(given.blocks ?? '[]');
    if (!fake.scopes.includes('chat:write')) return { error: 'missing_scope', needed: 'chat:write' };
    if (!typeOf(channel)) return { error: 'channel_not_found' };
    if (!isMember(channel)) return { error: 'not_in_channel' };
    if (fake.locked.has(parent)) return { error: 'restricted_action_thread_locked' };
    if (!areValidBlocks(blocks)) return { error: 'invalid_blocks' };
    if (text?.length > 40_000) return { error: 'msg_too_long' };
    const isEphemeral = method === 'chat.postEphemeral';
    if (isEphemeral && !user) return { error: 'invalid_arguments' };

    const message = { ts: newTs(), thread_ts: deleted.has(parent) ? undefined : parent };
    if (message.thread_ts && given.reply_broadcast === 'true') message.subtype = 'thread_broadcast';
    fake.posts.push({ ...given, ...message, channel, text, blocks, words: wordsOf(blocks), onlyFor: user });
    if (isEphemeral) return { message_ts: message.ts };
    // An app hears its own messages too.
    fake.emit({ ...message, type: 'message', channel, text, user: BOT, bot_id: 'B0BOT' });
    return { channel, ts: message.ts, message };
  }

  function answer(method, token, form) {
    if (!token) return { error: 'not_authed' };
    if (fake.ended.has(token)) return { error: fake.ended.get(token) };
    if (![fake.botToken, fake.appToken].includes(token)) return { error: 'invalid_auth' };
    if ((method === 'apps.connections.open') !== (token === fake.appToken)) {
      return { error: 'not_allowed_token_type' };
    }
    if (method === 'auth.test') return { team_id: TEAM, user_id: BOT, bot_id: 'B0BOT', user: 'runtree' };
    if (['chat.postMessage', 'chat.postEphemeral'].includes(method)) return post(method, form);
    if (method !== 'apps.connections.open') return { error: 'unknown_method' };
    const ticket = randomUUID();
    tickets.add(`/link/?ticket=${ticket}`);
    return { url: `${fake.url.replace(/^http/, 'ws')}/link/?ticket=${ticket}` };
  }

  const server = http.createServer(async (request, response) => {
    const method = request.url.replace('/api/', '');
    const form = Object.fromEntries(new URLSearchParams(await readText(request)));
    const fault = fake.faults.findIndex((each) => each.method === method);
    const [status, headers] = fake.isDown
      ? [503]
      : fault < 0
        ? [200]
        : fake.faults.splice(fault, 1)[0].answer;
    fake.calls.push({ method, status, at: Date.now() });
    if (status !== 200) return response.writeHead(status, headers).end();

    const token = request.headers.authorization?.replace(/^Bearer /, '');
    const body = answer(method, token, form);
    const scopes = token === fake.botToken ? fake.scopes.join(',') : 'connections:write';
    response.writeHead(200, { 'content-type': 'application/json', 'x-oauth-scopes': scopes });
    response.end(JSON.stringify({ ok: !body.error, ...body }));
  });
  const sockets = new WebSocketServer({ server, verifyClient: ({ req }) => tickets.delete(req.url) });
  sockets.on('connection', (socket) => {
    fake.connections++;
    socket.on('message', (data) => unacknowledged.delete(JSON.parse(data).envelope_id));
    const hello = { type: 'hello', num_connections: sockets.clients.size, connection_info: { app_id: 'A0' } };
    socket.send(JSON.stringify(hello));
    // Slack tries an event again for some minutes, and a press never.
    for (const [id, envelope] of [...unacknowledged]) {
      unacknowledged.delete(id);
      if (envelope.type === 'events_api') fake.deliver({ ...envelope, retry_attempt: 1 });
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const fake = {
    url: `http://127.0.0.1:${server.address().port}`,
    botToken: ['xoxb', 1, randomUUID()].join('-'),
    appToken: ['xapp', 1, 'A0', randomUUID()].join('-'),
    scopes: oauth.scopes.bot,
    /** Tokens that no longer work, with the error that each gets. */
    ended: new Map(),
    isDown: false,
    /** The times of the messages whose threads are locked. */
    locked: new Set(),
    /** Each is `{ method, answer: [status, headers] }`, and is used once. */
    faults: [],
    calls: [],
    posts: [],
    connections: 0,
    sockets: sockets.clients,
    channel: (more = {}) => ({
      kind: 'slack_app',
      settings: { apiUrl: `${fake.url}/api`, ...more },
      credentials: { botToken: fake.botToken, appToken: fake.appToken },
    }),
    connected: (count = 1) =>
      until(`connection ${count}`, () => fake.connections >= count && sockets.clients.size > 0),
    acknowledged: () => until('every envelope to be acknowledged', () => unacknowledged.size === 0),
    unacknowledged,

    /** Each delivery has an envelope of its own. */
    deliver(envelope, socket = [...sockets.clients].at(-1)) {
      const sent = { ...envelope, envelope_id: randomUUID() };
      unacknowledged.set(sent.envelope_id, sent);
      socket?.send(JSON.stringify(sent));
      return sent;
    },
    /** Only what the app has subscribed to, has the scope for, and is there to hear. */
    emit(event, outer = {}, socket?) {
      const channel_type = typeOf(event.channel);
      const [name, scope] = event.type === 'message' ? SUBSCRIPTIONS[channel_type] : [event.type];
      const mayHear = !scope || (fake.scopes.includes(scope) && isMember(event.channel));
      if (!mayHear || !settings.event_subscriptions.bot_events.includes(name)) return undefined;
      const payload = {
        type: 'event_callback',
        team_id: TEAM,
        event_id: `Ev${randomUUID()}`,
        authorizations: [{ team_id: TEAM, user_id: BOT, is_bot: true }],
        is_ext_shared_channel: false,
        ...outer,
        event: { ...event, channel_type },
      };
      return fake.deliver({ type: 'events_api', accepts_response_payload: false, payload }, socket);
    },
    /** `where` is a conversation, or a message in whose thread it goes. `text` is in Slack's markup. */
    type(user, text, where = GENERAL, { outer = {}, socket = undefined, ...more } = {}) {
      const channel = where.channel ?? where;
      const message = { channel, ts: newTs(), thread_ts: where.thread_ts ?? where.ts };
      const event = { type: 'message', user, team: TEAM, text, ...message, ...more };
      return { ...message, envelope: fake.emit(event, outer, socket) };
    },
    /** The app's answer, if that is the next of its messages to hold these words. */
    async say(user, text, where, expected) {
      return fake.post(expected, fake.type(user, text, where));
    },
    press(user, { channel, ts, thread_ts, subtype, blocks }, label, expected) {
      const { action_id } = blocks
        .flatMap((block) => (block.type === 'actions' ? block.elements : []))
        .find(({ text }) => text.text === label);
      const action_ts = newTs();
      const payload = {
        type: 'block_actions',
        team: { id: TEAM },
        user: { id: user, username: user.toLowerCase(), team_id: TEAM },
        channel: { id: channel },
        container: { type: 'message', channel_id: channel, message_ts: ts },
        message: { type: 'message', ts, thread_ts, subtype, blocks },
        actions: [{ type: 'button', action_id, action_ts }],
      };
      fake.deliver({ type: 'interactive', accepts_response_payload: false, payload });
      return fake.post(expected, { ts: action_ts });
    },
    /** The first of the app's messages that holds these words, and is later than `after`. */
    post: (words, after = { ts: '' }) =>
      until(`"${words}" in Slack`, () =>
        fake.posts.find((each) => each.ts > after.ts && each.words.includes(words)),
      ).catch((error) => {
        throw new Error(`${error.message}. It has: ${JSON.stringify(fake.posts.map((each) => each.words))}`);
      }),
    /** The headlines of what the app has posted for all to see in the thread that this message begins. */
    thread: ({ ts }) =>
      fake.posts
        .filter((each) => !each.onlyFor && (each.thread_ts ?? each.ts) === ts)
        .map(({ words }) => words.split('\n')[0].replaceAll('*', '')),
    invite(channel) {
      joined.add(channel);
      fake.type(BOT, `${MENTION} has joined the channel`, channel, { subtype: 'channel_join' });
    },
    remove: ({ ts }) => deleted.add(ts),
    /** The caller closes the connection, as Slack does some time after it. */
    giveNotice(reason) {
      const [socket] = [...sockets.clients].slice(-1);
      socket.send(JSON.stringify({ type: 'disconnect', reason, debug_info: { host: 'wss-111' } }));
      return socket;
    },
    dropConnections: () => sockets.clients.forEach((socket) => socket.terminate()),
    async [Symbol.asyncDispose]() {
      fake.dropConnections();
      server.close().closeAllConnections();
    },
  };
  return fake;
}
