import fc from 'fast-check';
import { agents } from '../../activities/agents';
import { MAX_EVENT_TEXT, sanitize } from '../../domain/run/event';
import { inAddedLines, redactor } from '../../domain/secret/redaction';
import { claudeResult, printed, SESSIONS, sessionSaying, turn } from '../agents/sessions';
import { anyCuts, chunksOf } from '../support/chunks';
import { anySplits, eventsOf, UNSPLIT } from '../support/container-log';

fc.configureGlobal({ seed: 20_260_101, numRuns: 40 });

const only = (value) => redactor([{ name: 'KEY', value }]);
const redactPatch = (patch, redact) => inAddedLines(redact.inPieces())(patch, true);

function redactPieces(pieces, redact, onSecret?) {
  const redactPiece = inAddedLines(redact.inPieces(onSecret));
  return [...pieces.map((piece) => redactPiece(piece, false)), redactPiece('', true)];
}

test('no secret survives, however secrets overlap', () => {
  const word = (length) => fc.stringMatching(new RegExp(`^[xy]{${length}}$`));
  fc.assert(
    fc.property(fc.array(word('6,9'), { minLength: 1 }), word('0,200'), (values, noise) => {
      const redacted = redactor(values.map((value) => ({ name: 'KEY', value })))(values.join(noise));

      expect(values.filter((value) => redacted.includes(value))).toEqual([]);
    }),
    { numRuns: 200 },
  );
});

/** No encoding changes a `Z`, and no event has one of its own, so any part of this secret that survives shows. */
const anySecret = fc
  .array(fc.constantFrom('a', ' ', '"', '\\', '/', '%', 'é', '鍵', '🔑'), { minLength: 3 })
  .map((characters) => `Z${characters.join('Z')}Z`);

const anySpelling = fc.constantFrom(
  (text) => text,
  (text) => JSON.stringify(text),
  (text) => JSON.stringify(text).replace(/[^ -~]/g, (unit) => `\\u${hex(unit)}`),
  encodeURIComponent,
);
const hex = (unit) => unit.charCodeAt(0).toString(16).padStart(4, '0');

function expectRedacted(events, secret) {
  const stored = JSON.stringify(events.map((event) => sanitize({ ...event, at: undefined }, only(secret))));

  expect(stored).toContain('[redacted:KEY]');
  expect(stored).not.toContain('Z');
}

test("a secret of several lines leaves a command's output, wherever that is split", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.array(anySecret, { minLength: 1 }),
      anySpelling,
      anySplits,
      async (lines, spell, splits) => {
        const secret = lines.join('\n');

        expectRedacted(await eventsOf(undefined, `key=${spell(secret)};\n`, splits), secret);
      },
    ),
  );
});

describe.each(Object.keys(SESSIONS))('%s', (agent) => {
  test('keeps no part of a secret that it says, in whatever deltas and chunks', async () => {
    await fc.assert(
      fc.asyncProperty(anySecret, anySpelling, anyCuts, anySplits, async (secret, spell, cuts, splits) => {
        const session = sessionSaying(agent, chunksOf(`The key is ${spell(secret)}.`, cuts));

        expectRedacted(await eventsOf(agents[agent], printed(session), splits), secret);
      }),
    );
  });

  test('keeps no part of a secret in a line that is stored as it came', async () => {
    await fc.assert(
      fc.asyncProperty(anySecret, anySpelling, async (secret, spell) => {
        const stdout = printed([{ type: 'new', output: spell(secret) }]);

        expectRedacted(await eventsOf(agents[agent], stdout, UNSPLIT), secret);
      }),
    );
  });
});

test('a patch that is read byte by byte loses a secret, and no other byte changes', () => {
  const anyBytes = fc.uint8Array().map((bytes) => Buffer.from(bytes.filter((byte) => byte !== 0x0a)));
  fc.assert(
    fc.property(anySecret, anyBytes, anyBytes, (secret, before, after) => {
      const patch = (added) =>
        Buffer.concat([Buffer.from('@@ -0,0 +1 @@\n+'), before, Buffer.from(added), after]).toString(
          'latin1',
        );

      expect(redactPatch(patch(secret), only(secret))).toBe(patch('[redacted:KEY]'));
    }),
  );
});

test('two secrets that overlap leave no part of either', () => {
  const redact = redactor([
    { name: 'A', value: 'abcdefgh' },
    { name: 'B', value: 'fghijklm' },
  ]);

  expect(redact('<abcdefghijklm>')).toBe('<[redacted:A]>');
});

test.each([
  ['in JSON', 'pa"ss\\word', '{"key":"pa\\"ss\\\\word"}', '{"key":"[redacted:KEY]"}'],
  [
    'in JSON inside JSON',
    'pa"ssword',
    '"{\\"key\\":\\"pa\\\\\\"ssword\\"}"',
    '"{\\"key\\":\\"[redacted:KEY]\\"}"',
  ],
  ['in JSON that is all ASCII', 'pässword', '"p\\u00e4ssword"', '"[redacted:KEY]"'],
  ['in UTF-8 that is read byte by byte', 'pässword', 'key=pÃ¤ssword', 'key=[redacted:KEY]'],
  ['in a URL', 'pass word/1', 'key=pass%20word%2F1', 'key=[redacted:KEY]'],
  ['one line at a time', 'first line\nsecond line', '> second line', '> [redacted:KEY]'],
  ['unless it is too short to tell from a word', 'test', 'npm test', 'npm test'],
])('a secret is redacted %s', (_, value, text, expected) => {
  expect(only(value)(text)).toBe(expected);
});

test('a cut does not leave half of a secret', () => {
  const { text } = sanitize(
    { type: 'output', text: `${'.'.repeat(MAX_EVENT_TEXT - 5)}hunter2-and-more` },
    only('hunter2-and-more'),
  );

  expect(text.slice(-15)).toBe('...[reda… [cut]');
});

test.each([0, 480])(
  "a secret that a hook prints after %i characters leaves the agent's result too",
  (offset) => {
    const secret = 'Z-Z-Z-Z-Z-Z-Z-Z-Z-Z-Z-Z-Z-Z-Z-Z';
    const content = `${'.'.repeat(offset)}${secret}`;
    const reader = agents.claude.reader();
    const events = [
      turn('user', { type: 'tool_result', tool_use_id: '1', is_error: true, content }),
      claudeResult({ result: 'Done', permission_denials: [{ tool_name: 'Bash', tool_use_id: '1' }] }),
    ].flatMap((line) => reader.read(JSON.stringify(line)));

    expect(events.at(-1).data.refusal).toContain('Z');
    expectRedacted(events, secret);
  },
);

test("a patch keeps its file names and the repository's own lines", () => {
  const patch = (added) => `--- a/hunter2\n+++ b/hunter2\n@@ -1,2 +1,2 @@\n hunter2\n-hunter2\n+${added}\n`;

  expect(redactPatch(patch('++ hunter2'), only('hunter2'))).toBe(patch('++ [redacted:KEY]'));
});

test('a patch is redacted alike wherever it is cut, also through secrets that overlap', () => {
  const redact = redactor([
    { name: 'A', value: 'abcdef' },
    { name: 'B', value: 'defghijklm' },
  ]);
  const patch = (a, both) =>
    `diff --git a/x b/x\n+++ b/abcdef\n@@ -1 +1,3 @@\n-abcdef\n+${a} abcde\n+\n+f ${both}.\n`.repeat(2) +
    `+${a}`;
  const text = patch('abcdef', 'abcdefghijklm');

  for (let length = 1; length <= text.length; length++) {
    const pieces = text.match(new RegExp(`.{1,${length}}`, 'gs'));
    expect(redactPieces(pieces, redact).join('')).toBe(patch('[redacted:A]', '[redacted:A]'));
  }
});

test.each([
  ['+hunter2', true],
  ['-hunter2', false],
  ['+[redacted:KEY]', false],
])('the line %s counts as a secret in the work: %s', (line, counts) => {
  const onSecret = jest.fn();
  redactPieces(['@@ -1 +1 @@\n', line], only('hunter2'), onSecret);

  expect(onSecret).toHaveBeenCalledTimes(Number(counts));
});

test.each([
  ['one long line', ''],
  ['many lines', '\n+'],
])('a large patch of %s is redacted in small pieces, wherever they end', (_, separator) => {
  const patch = (added) => `@@ -0,0 +1 @@\n+${`${added}.${separator}`.repeat(300_000)}`;
  const pieces = redactPieces(patch('hunter2-key').match(/.{1,65521}/gs), only('hunter2-key'));

  expect(pieces.join('') === patch('[redacted:KEY]')).toBe(true);
  expect(Math.max(...pieces.map(({ length }) => length))).toBeLessThan(100_000);
});
