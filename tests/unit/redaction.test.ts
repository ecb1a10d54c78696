import fc from 'fast-check';
import { MAX_EVENT_TEXT, sanitize } from '../../domain/event';
import { redactor, redactPatch } from '../../domain/redaction';

const only = (value) => redactor([{ name: 'KEY', value }]);

test('no secret survives, however secrets overlap', () => {
  const word = (length) => fc.stringMatching(new RegExp(`^[xy]{${length}}$`));
  fc.assert(
    fc.property(fc.array(word('6,9'), { minLength: 1 }), word('0,200'), (values, noise) => {
      const redacted = redactor(values.map((value) => ({ name: 'KEY', value })))(values.join(noise));

      expect(values.filter((value) => redacted.includes(value))).toEqual([]);
    }),
    { seed: 20_260_101 },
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

test("a patch keeps its file names and the repository's own lines", () => {
  const patch = (added) => `--- a/hunter2\n+++ b/hunter2\n@@ -1,2 +1,2 @@\n hunter2\n-hunter2\n+${added}\n`;

  expect(redactPatch(patch('++ hunter2'), only('hunter2'))).toBe(patch('++ [redacted:KEY]'));
});
