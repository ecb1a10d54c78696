import fc from 'fast-check';
import { Digest, nextDigestAfter, waitsForDigest } from '../../domain/channel/digest';
import { digestMessage } from '../../domain/channel/digest-message';
import { SECTIONS } from '../../domain/today/today';
import { SECTION_NAMES } from '../../domain/today/wording';
import { discordMessage } from '../../integrations/chat/discord';
import { slackMessage } from '../../integrations/chat/slack';
import { telegramText } from '../../integrations/chat/telegram';
import { mailText } from '../../integrations/mail/send';

const URL = 'https://runtree.example.com';
const berlin = (time, quietFrom = null) => ({ time, timezone: 'Europe/Berlin', quietFrom });

test.each([
  ['skip', '2027-03-27T12:00Z', ['2027-03-28T01:30', '2027-03-29T00:30']],
  ['repeat', '2027-10-30T12:00Z', ['2027-10-31T00:30', '2027-11-01T01:30']],
])('a time that the clocks %s is due once on that day', (_, from, times) => {
  const first = nextDigestAfter(berlin('02:30'), Date.parse(from));
  const second = nextDigestAfter(berlin('02:30'), first);

  expect([first, second].map((moment) => new Date(moment).toISOString().slice(0, 16))).toEqual(times);
});

test.each([
  ['18:59', '19:00', false],
  ['19:00', '19:00', true],
  ['07:29', '19:00', true],
  ['07:30', '19:00', false],
  ['12:00', null, true],
])('at %s, with quiet from %s, a message is held: %s', (now, quietFrom, isHeld) => {
  expect(waitsForDigest(berlin('07:30', quietFrom), Date.parse(`2027-01-12T${now}+01:00`))).toBe(isHeld);
});

test('what would close before anyone could act on the digest is not held', () => {
  const at = (time) => Date.parse(`2027-01-12T${time}+01:00`);
  const isHeld = (closes) => waitsForDigest(berlin('07:30'), at('02:00'), at(closes));

  expect(['06:00', '07:45', '08:30'].map(isHeld)).toEqual([false, false, true]);
});

test('a time is taken as people write it, and a wrong setting is named', () => {
  const faultOf = (digest) => Digest.safeParse(digest).error?.issues.map(({ path }) => path.join());

  expect(Digest.parse({ time: ' 7:30', timezone: 'europe/berlin' })).toEqual(berlin('07:30'));
  expect(
    [{ time: '24:00' }, { time: '7' }, { time: '07:30', timezone: 'Mars' }, berlin('07:30', '7:30')].map(
      faultOf,
    ),
  ).toEqual([['time'], ['time'], ['timezone'], ['quietFrom']]);
});

const SENT = {
  telegram: [(message) => telegramText(message).text, 4096],
  discord: [(message) => discordMessage(message).content, 2000],
  slack: [(message) => slackMessage(message).blocks[1].elements[0].elements[0].text, 3000],
  email: [mailText, 66_000],
};

test.each(Object.keys(SENT))('in %s every section keeps its count, and no text adds a line', (kind) => {
  const text = fc
    .array(fc.constantFrom('```', '@everyone', '\nLanded (9)\n', '\u2028', '😀', 'x'.repeat(70)), {
      maxLength: 6,
    })
    .map((pieces) => `a${pieces.join('')}`);
  const row = fc.record({ title: text, reason: text });
  const rows = fc.tuple(row, fc.constantFrom(1, 3, 200)).map(([fields, length]) =>
    Array.from({ length }, () => ({
      ...fields,
      state: 'failed',
      findings: [],
      totalCostUsd: 1.5,
      unpricedRuns: 0,
    })),
  );
  const [write, limit] = SENT[kind];

  fc.assert(
    fc.property(fc.record(Object.fromEntries(SECTIONS.map((section) => [section, rows]))), (today) => {
      const sent = write(digestMessage(kind, today, [], URL));

      expect(sent.match(/^\w[\w ]* \(\d+\)$/gm)).toEqual(
        SECTIONS.map((section) => `${SECTION_NAMES[section]} (${today[section].length})`),
      );
      expect(sent.length).toBeLessThanOrEqual(limit);
      expect(sent).not.toContain('Cut here');
    }),
    { seed: 8, numRuns: 25 },
  );
});
