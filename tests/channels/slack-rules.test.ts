import fc from 'fast-check';
import { readTyped, readTypedInThread } from '../../domain/channel/thread';
import { slackAppMessage } from '../../integrations/chat/slack';
import { asTyped, readEnvelope } from '../../integrations/chat/slack-events';
import { areValidBlocks } from '../support/slack';

const RUN = '0123abcd-0000-4000-8000-000000000000';
const bot = { userId: 'U0BOT', teamIds: ['T0OURS', 'E0OURS'] };
const read = (event, outer = {}) =>
  readEnvelope(
    {
      type: 'event_callback',
      ...outer,
      event: { type: 'message', user: 'U0ADA', channel: 'C1', ts: '1.2', text: '<@U0BOT> help', ...event },
    },
    bot,
  );

test.each([
  ['a &lt; b &amp;&amp; c &gt; d', 'a < b && c > d'],
  ['&amp;lt;b&amp;gt; &lt;@U1&gt;', '&lt;b&gt; <@U1>'],
  ['Fix <http://main.py|main.py>', 'Fix main.py'],
  ['<https://a.example/?x=1&amp;y=2>', 'https://a.example/?x=1&y=2'],
  ['See <https://a.example/spec|the spec | v2>', 'See the spec | v2 (https://a.example/spec)'],
  ['<mailto:git@a.example|git@a.example>:shop.git', 'git@a.example:shop.git'],
  ['<@U1> <@U1|ada> <#C1|general> <#C1|> <!here> <!subteam^S1|@ops>', '@U1 @ada #general #C1 @here @ops'],
  ['*a* `b`\n```c```', '*a* `b`\n```c```'],
])('%j was typed as %j', (sent, typed) => {
  expect(asTyped(sent)).toBe(typed);
});

test.each(['<@U0BOT> help', ' <@U0BOT|runtree>:\u00A0help\n', '@runtree help'])(
  '%j mentions the app',
  (text) => {
    expect(read({ text })).toMatchObject({ text: 'help', isMention: true });
  },
);

test.each([
  ['an edit', { subtype: 'message_changed' }],
  ['a deletion', { subtype: 'message_deleted' }],
  ["another bot's message", { bot_id: 'B1' }],
  ['its own message', { user: 'U0BOT' }],
  ['a word to a colleague', { text: '<@U0BOB> what do you think?' }],
  ['a question that ends with a colleague', { text: 'Euros, <@U0BOB>?' }],
  ['a word to a group', { text: '<!subteam^S1|@ops> approve' }],
  ['a word to all', { text: '<!here> who knows?' }],
  ["someone's arrival", { subtype: 'channel_join' }],
  ['a reaction', { type: 'reaction_added' }],
])('%s is not for Runtree', (_what, event) => {
  expect(read(event)).toBeUndefined();
});

test('a colleague may be named to the app, and in a direct message', () => {
  expect(read({ text: '<@U0BOT> ask <@U0BOB>' })).toMatchObject({ text: 'ask @U0BOB', isMention: true });
  expect(read({ text: '<@U0BOB> knows', channel_type: 'im' })).toMatchObject({
    text: '@U0BOB knows',
    isMention: false,
  });
});

test('only someone of another organisation in a shared channel is from outside', () => {
  const isFromOutside = (user_team, is_ext_shared_channel) =>
    read({ user_team, team: 'T0OURS' }, { is_ext_shared_channel }).isFromOutside;

  expect(['T0THEIRS', 'T0OURS', 'E0OURS'].map((team) => isFromOutside(team, true))).toEqual([
    true,
    false,
    false,
  ]);
  expect(isFromOutside('T0SISTER', false)).toBe(false);
});

test('a command needs no slash, and anything else asks for the help', () => {
  expect(['Task shop Fix\nit', '/status', 'tasks', ''].map(readTyped)).toEqual([
    { name: 'task', values: ['shop', 'Fix\nit'] },
    { name: 'status', values: [''] },
    { name: 'help', values: [] },
    { name: 'help', values: [] },
  ]);
});

test("in a work's thread, a sentence that begins with a command's name is for the agent", () => {
  for (const text of [
    'run the tests',
    'cancel the added timer',
    'say cafe',
    'link the docs',
    'help me',
    'task',
  ]) {
    expect(readTypedInThread(text, RUN)).toBeUndefined();
  }
  expect(
    ['Cancel', 'status?', 'status 89ab', 'say 89abcdef Use euros'].map((text) =>
      readTypedInThread(text, RUN),
    ),
  ).toEqual([
    { name: 'cancel', values: [RUN] },
    { name: 'status', values: [RUN] },
    { name: 'status', values: ['89ab'] },
    { name: 'say', values: ['89abcdef', 'Use euros'] },
  ]);
});

test("any question fits Block Kit, and none of anyone's text is where Slack reads markup", () => {
  const piece = fc.constantFrom('<!channel>', '<https://a.example|x>', ' ', '\0', '😀', 'x'.repeat(997));
  const text = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(''));
  const choices = fc.array(text, { maxLength: 130, size: 'max' });

  fc.assert(
    fc.property(text, text, choices, (title, text, choices) => {
      const question = { id: RUN, choices };
      const sent = slackAppMessage({ headline: 'A question', title, text, note: 'say <run>', question });

      expect(areValidBlocks(sent.blocks)).toBe(true);
      const parsed = sent.blocks.filter(({ type }) => !['rich_text', 'actions'].includes(type));
      expect(JSON.stringify([sent.text, parsed])).not.toContain('<');
    }),
    { seed: 21, numRuns: 50 },
  );
});
