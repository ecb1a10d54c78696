import fc from 'fast-check';
import { readCommand, readPairs } from '../../domain/channel/commands';
import { buttonRows, readButton } from '../../domain/channel/message';
import { afterFailure, newsOfEnd, readRetryAfter } from '../../domain/channel/notification';
import { addressOf, isPlainlyPrivate } from '../../domain/channel/reach';
import { runMessage } from '../../domain/channel/run-messages';
import { discordMessage } from '../../integrations/chat/discord';
import { slackMessage } from '../../integrations/chat/slack';
import { readUpdate, telegramText } from '../../integrations/chat/telegram';

const links = [{ label: 'Open', url: 'https://runtree.example.com/runs/1' }];
const piece = fc.constantFrom(
  '`',
  '```',
  '@everyone',
  '<!channel>',
  '<@1>',
  '/cancel',
  '*',
  '\n',
  ' ',
  '😀',
  '\ud83d',
  '\0',
  'x'.repeat(997),
);
const anyText = fc.array(piece, { maxLength: 80, size: 'max' }).map((pieces) => `a${pieces.join('')}`);
const forAnyText = (check) =>
  fc.assert(
    fc.property(anyText, anyText, (title, text) => check({ headline: 'Run failed', title, text, links })),
    { seed: 8, numRuns: 200 },
  );

describe("anyone's text stays inside a literal block, within the service's limit and with its link", () => {
  test('in Telegram', () =>
    forAnyText((message) => {
      const { text, entities } = telegramText(message);
      const { offset, length } = entities.find(({ type }) => type === 'pre');

      expect(text.slice(0, offset) + text.slice(offset + length)).toBe(`Run failed\n\nOpen: ${links[0].url}`);
      expect([text.length <= 4096, text.isWellFormed()]).toEqual([true, true]);
    }));

  test('in Discord', () =>
    forAnyText((message) => {
      const { content, allowed_mentions } = discordMessage(message);

      expect(content.split('```')).toEqual([
        '**Run failed**\n',
        expect.any(String),
        `\nOpen: <${links[0].url}>`,
      ]);
      expect([content.length <= 2000, content.isWellFormed(), allowed_mentions]).toEqual([
        true,
        true,
        { parse: [] },
      ]);
    }));

  test('in Slack', () =>
    forAnyText((message) => {
      const { text, mrkdwn, blocks } = slackMessage(message);

      expect([/[<>]/.test(text), mrkdwn]).toEqual([false, false]);
      expect(blocks).toMatchObject([
        { text: { text: '*Run failed*' } },
        { type: 'rich_text', elements: [{ type: 'rich_text_preformatted', elements: [{ type: 'text' }] }] },
        { elements: [{ text: `Open: <${links[0].url}>` }] },
      ]);
      expect(blocks[1].elements[0].elements[0].text.length).toBeLessThanOrEqual(3000);
    }));
});

test('a message says where it was cut, and only then', () => {
  const sent = (length) =>
    discordMessage({ headline: 'Run failed', text: 'x'.repeat(length), links }).content;

  expect([sent(1934).length, sent(1934).includes('Cut'), sent(1935).includes('Cut here')]).toEqual([
    2000,
    false,
    true,
  ]);
});

test('a result links to its pull request', () => {
  const pullRequest = { number: 7, url: 'https://forge.example.com/shop/pulls/7' };
  const changes = { files: 2, additions: 5, deletions: 1 };
  const times = { startedAt: '2027-01-01T00:00:00Z', finishedAt: '2027-01-01T00:03:20Z' };
  const run = {
    id: 'abcdef0123',
    title: 'Fix it',
    status: 'succeeded',
    totalCostUsd: 1.5,
    unpricedRuns: 0,
    pullRequest,
    changes,
    ...times,
  };

  expect(
    telegramText(
      runMessage({ run, root: run, project: { name: 'shop' }, answer: 'Fixed.', url: links[0].url }),
    ).text,
  ).toBe(
    `Run succeeded\nFix it (shop)\n\nFixed.\nRun abcdef01 · 3m 20s · $1.50 · 2 files changed (+5 -1)\nPull request 7: ${pullRequest.url}\nOpen: ${links[0].url}`,
  );
});

test('a button fits in 64 bytes and names its choice, however long that is', () => {
  const runId = '0f8fad5b-d9cb-469f-a165-70867728950e';
  const choices = Array.from({ length: 30 }, (_, index) => `${index}${'é'.repeat(99)}`);
  const buttons = buttonRows({ approval: { runId, choices } }, 5, 5).flat();

  expect(buttons.map(({ data }) => readButton(data))).toEqual(
    choices.slice(0, 25).map((_, index) => ({ of: 'approval', id: runId, index })),
  );
  expect(buttons.filter(({ label, data }) => label.length > 80 || Buffer.byteLength(data) > 64)).toEqual([]);
});

const broke = { status: 'failed', failure: { code: 'budget_exceeded' } };
test.each([
  [{ status: 'succeeded' }, ['run_finished']],
  [{ status: 'cancelled' }, ['run_finished']],
  [{ status: 'failed' }, ['run_failed', 'run_finished']],
  [{ status: 'failed', continuedInRunId: 'next' }, []],
  [{ status: 'failed', parentRunId: 'root' }, []],
  [broke, ['budget_reached', 'run_failed', 'run_finished']],
  [{ ...broke, parentRunId: 'root' }, ['budget_reached']],
  [{ ...broke, parentRunId: 'root', reusedFromRunId: 'old' }, []],
  [{ status: 'failed', reusedFromRunId: 'old' }, ['run_failed', 'run_finished']],
  [{ ...broke, kind: 'workflow' }, ['run_failed', 'run_finished']],
])('the end %j is the news %j', (run, news) => {
  expect(newsOfEnd({ kind: 'agent', ...run })).toEqual(news);
});

test('retries keep to Retry-After for up to an hour, and end after three days, or sooner for a reply', () => {
  const pause = (retryAfterMs) => afterFailure({ event: 'run_failed' }, 0, { retryAfterMs }).afterMs;
  const givesUp = (event, ageMs) => afterFailure({ event }, ageMs, {}).givesUp;
  const now = Date.parse('2027-01-01T00:00:00Z');

  expect([pause(30_000), pause(1e15)]).toEqual([30_000, 3_600_000]);
  expect([givesUp('run_failed', 3_600_000), givesUp('run_failed', 4 * 86_400_000)]).toEqual([false, true]);
  expect(givesUp('reply', 3_600_000)).toBe(true);
  expect(
    ['7', 'Fri, 01 Jan 2027 00:01:00 GMT', 'soon', null].map((header) => readRetryAfter(header, now)),
  ).toEqual([7000, 60_000, undefined, undefined]);
});

test.each([
  ['https://hooks.example.com/a', false],
  ['http://93.184.216.34/', false],
  ['http://localhost:8080/', true],
  ['http://0x7f.1/', true],
  ['http://[::ffff:10.0.0.1]/', true],
  ['http://169.254.0.1/', true],
])('%s is private: %s', (url, isPrivate) => {
  expect(isPlainlyPrivate(addressOf({ kind: 'webhook', credentials: { url } }).host)).toBe(isPrivate);
});

test.each([
  ['fix goal=a b', ['fix', 'goal=a b']],
  ['  “Nightly check”  ', ['Nightly check', '']],
  ['fix\nline one\nline two', ['fix', 'line one\nline two']],
  ['', ['', '']],
])('/run %j has the values %j', (text, values) => {
  expect(readCommand('run', text).values).toEqual(values);
});

test.each([
  ['goal=fix the a=b bug tries=2', '', { goal: 'fix the a=b bug', tries: '2' }],
  ['goal="say tries=2"  tries=3', '', { goal: 'say tries=2', tries: '3' }],
  ['goal="a" or "b"', '', { goal: '"a" or "b"' }],
  ["it's broken tries=", "it's broken", { tries: '' }],
])('the inputs %j are read', (text, before, pairs) => {
  expect(readPairs(text, ['goal', 'tries'])).toEqual({ before, pairs: Object.entries(pairs) });
});

test.each([
  [{ text: '/status' }, '-5'],
  [{ text: '/status@Our_Bot', is_topic_message: true, message_thread_id: 9 }, '-5/9'],
  [{ text: '/status', message_thread_id: 9 }, '-5'],
  [{ text: '/status@other_bot' }, undefined],
  [{ text: '/weather' }, undefined],
  [{ text: 'chatter' }, undefined],
  [{ text: '/status', forward_origin: {} }, undefined],
  [{ text: '/status', sender_chat: {} }, undefined],
])('in a Telegram group, %j is answered in %s', async (fields, chatId) => {
  const message = { from: { id: 1, first_name: 'Ada' }, chat: { id: -5, type: 'supergroup' }, ...fields };

  expect((await readUpdate({ update_id: 1, message }, async () => 'our_bot'))?.chatId).toBe(chatId);
});
