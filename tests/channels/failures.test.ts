import { clashIn, KINDS } from '../../domain/channel/kinds';
import { afterFailure } from '../../domain/channel/notification';
import { Telegram } from '../../integrations/chat/telegram';
import { sendMail } from '../../integrations/mail/send';
import { fakeTelegram, receiver, smtpServer } from '../support/channels';
import { until } from '../support/until';

const reply = { event: 'reply' };
const message = { headline: 'Run failed' };
const telegramAt = ({ url, botToken = '1:made-up' }) =>
  new Telegram({ settings: { apiUrl: url }, credentials: { botToken }, mayReachPrivate: true });

const failed = { event: 'run_failed' };
const retried = { givesUp: false, afterMs: 0, pausesChannel: false };
test.each([
  [failed, { status: 403 }, { ...retried, blamesChannel: true }],
  [failed, { retryAfterMs: 9000 }, { ...retried, afterMs: 9000, pausesChannel: true, blamesChannel: true }],
  [failed, { isPermanent: true }, { ...retried, givesUp: true, blamesChannel: true }],
  [reply, { status: 403 }, { ...retried, givesUp: true, blamesChannel: false }],
  [reply, { status: 400, retryTo: '-100' }, { ...retried, blamesChannel: false }],
  [
    { ...reply, toStranger: true },
    { retryAfterMs: 9000 },
    { ...retried, afterMs: 9000, blamesChannel: false },
  ],
])('%j that meets %j leads to %j', (subject, failure, plan) => {
  expect(afterFailure(subject, 0, failure)).toEqual(plan);
});

const mail = { username: 'bot', from: 'bot@example.com', to: ['lead@example.com'] };
test.each([
  ['email', { ...mail, host: 'smtp.example.com', security: 'none' }, 'http://a', 'settings.security'],
  ['email', { ...mail, host: 'smtp.example.com' }, 'http://a', undefined],
  ['email', { ...mail, host: '127.0.0.1', security: 'none' }, 'http://a', undefined],
  ['telegram', { receive: 'webhook' }, 'http://a', 'settings.receive'],
  ['telegram', { receive: 'webhook' }, 'https://a', undefined],
  ['telegram', {}, 'http://a', undefined],
])('%s with %j at %s is refused for %s', (kind, given, publicUrl, field) => {
  const settings = KINDS[kind].shape.settings.parse(given);

  expect(clashIn({ kind, settings, credentials: { password: 'made-up' } }, publicUrl)?.field).toBe(field);
});

test('a Telegram group that has become a supergroup is tried at its new id', async () => {
  await using telegram = await fakeTelegram();
  const moved = {
    ok: false,
    error_code: 400,
    description: 'Upgraded',
    parameters: { migrate_to_chat_id: -1005 },
  };
  telegram.faults.push({ answer: [400, moved] });

  await expect(telegramAt(telegram).send('-5', message)).rejects.toMatchObject({
    failure: { retryTo: '-1005' },
  });
});

test('a poll that gets no answer ends', async () => {
  let isAsked = false;
  await using silent = await receiver(() => new Promise(() => (isAsked = true)));
  const timers = jest.spyOn(globalThis, 'setTimeout');
  const poll = telegramAt(silent).updates({ waits: true }, new AbortController().signal);
  const [expire] = timers.mock.calls.find(([, ms]) => ms === 40_000);
  timers.mockRestore();
  await until('the poll', () => isAsked);
  expire();

  await expect(poll).rejects.toThrow('No answer came in time');
});

test('a mail is tried again only for those whom the server has deferred', async () => {
  await using smtp = await smtpServer('made-up', { authOptional: true });
  const to = ['lead@example.com', 'busy@example.com', 'nobody@example.com'];
  const settings = { host: '127.0.0.1', port: smtp.port, security: 'none', from: mail.from, to };
  const send = (owed) => sendMail({ settings, credentials: {}, mayReachPrivate: true }, 'id', message, owed);

  await expect(send(null)).rejects.toMatchObject({ failure: { retryTo: 'busy@example.com' } });
  await expect(send('lead@example.com,nobody@example.com')).rejects.toMatchObject({
    failure: { isPermanent: true },
  });
  await send('other@example.com');
  expect(smtp.mails.at(-1).recipients).toEqual(['other@example.com']);
});
