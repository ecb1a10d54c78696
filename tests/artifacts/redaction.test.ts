import { generateKeyPairSync } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { fileRedactor } from '../../domain/artifact/redaction';
import { redactor } from '../../domain/secret/redaction';
import { madeUp, madeUpToken } from '../support/tokens';

const KEY = { name: 'KEY', value: `${madeUp(20)}"ü'&` };
const redactFile = fileRedactor([KEY, { name: 'WORD', value: 'postgres' }], redactor([KEY]));

function redacted(content, chunkBytes = 65_536) {
  const bytes = Buffer.from(content);
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunkBytes) chunks.push(bytes.subarray(at, at + chunkBytes));
  return buffer(redactFile(Readable.from(chunks)));
}

test('text loses its secrets, tokens and private keys, wherever it is cut', async () => {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const pem = privateKey.export({ type: 'pkcs8', format: 'pem' });
  const inXml = KEY.value.replace('&', '&amp;').replace('"', '&quot;').replace("'", '&apos;');
  const start = 'ü ok\r\n'.repeat(1500);
  const text = `${start}${KEY.value} <a b="${inXml}"/> postgres\n${pem}use ${madeUpToken()}`;

  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 300 }), async (chunkBytes) => {
      const result = (await redacted(text, chunkBytes)).toString();
      expect(result.slice(0, start.length)).toBe(start);
      expect(result.slice(start.length)).toMatch(
        /^\[redacted:KEY] <a b="\[redacted:KEY]"\/> \[redacted:WORD]\n-+BEGIN.*\n(\[redacted:PRIVATE_KEY]\n){3}-+END.*\nuse \[redacted:\w+]$/,
      );
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('a token at the end of a very long line is found, and the rest of the line stays', async () => {
  const start = 'word '.repeat(500_000);
  const result = (await redacted(start + madeUpToken())).toString();
  expect([result.startsWith(start), result.slice(start.length)]).toEqual([
    true,
    expect.stringMatching(/^\[redacted:\w+]$/),
  ]);
});

test('a binary file keeps a short secret, which may be there by chance, and loses a long one', async () => {
  expect((await redacted(`\0 postgres ${KEY.value}`)).toString()).toBe('\0 postgres [redacted:KEY]');
});
