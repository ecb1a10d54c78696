import { newSigningSecret } from '../../domain/channel/kinds';
import { ASK, asked, messagesOf, modelReplying } from '../messages/support';
import { fakeDiscord, fakeTelegram, receiver, smtpServer } from '../support/channels';
import { SONNET } from '../support/claude';
import { bash } from '../support/model';
import { join } from '../support/people';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';

const [ADA, VAL, STRANGER, GROUP] = [11, 12, 13, -900];
const QUESTION = 'The agent has a question';

let api, ada, val;
beforeEach(async () => {
  api = await (await sharedStack()).newWorkspace();
  [ada, val] = [await join(api, 'ada'), await join(api, 'val', 'viewer')];
});
afterEach(async () => {
  for (const { id } of (await api.get('/channels')).items) await api.send('DELETE', `/channels/${id}`);
});

const addChannel = (name, channel) =>
  api.post('/channels', { name, events: ['approval_needed'], ...channel });
const codeFor = async (user, channel) => (await user.post(`/channels/${channel.id}/link-codes`)).code;
const saidTo = async (run) =>
  (await messagesOf(run)).map(({ kind, author, channel, text }) => [kind, author, channel, text]);

test('a channel of any kind that is told of approvals gets a question, and Discord answers by button and by form', async () => {
  await using discord = await fakeDiscord();
  await using slack = await receiver();
  await using hook = await receiver();
  await using smtp = await smtpServer('', { authOptional: true });
  const channel = await addChannel('discord', discord.channel({ chatId: '500' }));
  await addChannel('slack', { kind: 'slack', credentials: { url: slack.url } });
  await addChannel('hook', {
    kind: 'webhook',
    credentials: { url: hook.url, signingSecret: newSigningSecret() },
  });
  const mail = {
    host: '127.0.0.1',
    port: smtp.port,
    security: 'none',
    from: 'bot@example.com',
    to: ['ada@example.com'],
  };
  await addChannel('mail', { kind: 'email', settings: mail });
  const interact = async (sent) => (await discord.deliver(channel, sent)).data;
  await interact(discord.command('11', 'link', { code: await codeFor(ada, channel) }));
  await using _ = await modelReplying(api, [
    bash(`${ASK} --default half-up`),
    bash("runtree ask 'Why, @everyone?'"),
  ]);

  const run = await api.start('Round the totals.', SONNET);
  const question = await asked(run);
  const words = 'Half-up or half-even?\n\n- half-up (default)\n- half-even';
  const link = `${api.url}/runs/${run.id}?question=${question.id}`;
  expect((await hook.got(1))[0].body).toMatchObject({
    type: 'question_asked',
    data: { question, run: { id: run.id } },
  });
  expect((await slack.got(1))[0].body.blocks[1].elements[0].elements[0].text).toContain(words);
  const { subject, text } = await until('a mail', () => smtp.mails[0]);
  expect([subject, text.includes('> Half-up or half-even?'), text.includes(link)]).toEqual([
    `${QUESTION}: A task (shop)`,
    true,
    true,
  ]);

  const first = await discord.message('500', QUESTION);
  expect((await interact(discord.button('13', first, 'half-up'))).content).toContain('not linked');
  await interact(discord.button('11', first, 'half-even'));
  const second = await until('the second question', () =>
    discord.messages('500').find(({ content }) => content.includes('Why')),
  );
  expect(second.allowed_mentions).toEqual({ parse: [] });
  expect((await interact(discord.button('11', first, 'half-up'))).content).toContain(
    'ada has already answered: "half-even"',
  );
  const form = await interact(discord.button('11', second, 'Write an answer'));
  await interact(discord.filled('11', form, 'The law\nsays so'));

  expect(await run.finished()).toMatchObject({ status: 'succeeded' });
  expect(await saidTo(run)).toEqual([
    ['answer', 'ada', 'discord', 'half-even'],
    ['answer', 'ada', 'discord', 'The law\nsays so'],
  ]);
});

test('Telegram answers by reply, by button and by command, for a member only', async () => {
  await using telegram = await fakeTelegram();
  const channel = await addChannel('telegram', {
    ...telegram.channel({ chatId: String(GROUP) }),
    events: ['approval_needed', 'run_failed'],
  });
  await telegram.say(ADA, `/link ${await codeFor(ada, channel)}`);
  await telegram.say(VAL, `/link ${await codeFor(val, channel)}`);
  const inGroup = (text) =>
    until(`"${text}"`, () => telegram.messages(GROUP).find((sent) => sent.text.includes(text)));
  await using _ = await modelReplying(api, [
    bash("runtree ask 'Which currency?'"),
    bash(ASK),
    bash("runtree ask 'And refunds?'"),
    bash("runtree give-up 'No tax table'"),
  ]);
  const run = await api.start('Round the totals.', SONNET);
  const id = run.id.slice(0, 8);

  const first = await inGroup('Which currency?');
  telegram.deliver(
    telegram.replied(STRANGER, first, 'Gold'),
    telegram.replied(VAL, first, 'Silver'),
    telegram.replied(ADA, first, 'Tin', { id: STRANGER, username: 'eve' }),
    telegram.replied(ADA, first, 'Euros'),
  );
  for (const told of ['not linked', 'needs the role member', 'ada answered: Euros']) await inGroup(told);

  const second = await inGroup('Half-up or half-even?');
  telegram.deliver(telegram.replied(ADA, first, 'Pounds'));
  await inGroup('ada has already answered: "Euros"');
  expect((await telegram.say(ADA, `/status ${id}`)).reply_markup).toEqual(second.reply_markup);
  expect(await telegram.press(ADA, second, 'half-up')).toBe('ada answered: half-up');

  await inGroup('And refunds?');
  expect((await telegram.say(ADA, `/answer ${id} The same way`)).text).toMatch(/^Answered/);
  expect((await inGroup('No tax table')).text).toMatch(/^The agent gave up\n/);
  expect((await telegram.say(ADA, `/answer ${id} Another way`)).text).toContain(
    'already answered: "The same way"',
  );
  expect((await telegram.say(ADA, `/say ${id} It is in docs/`)).text).toMatch(/^Started a follow-up/);

  expect(await saidTo(run)).toEqual([
    ['answer', 'ada', 'telegram', 'Euros'],
    ['answer', 'ada', 'telegram', 'half-up'],
    ['answer', 'ada', 'telegram', 'The same way'],
    ['follow_up', 'ada', 'telegram', 'It is in docs/'],
  ]);
  await api.handle({ id: (await messagesOf(run)).at(-1).runId }).finished();
});
