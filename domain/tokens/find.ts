// Finds credentials by their shape, where Runtree has not stored them and so does not know their value.
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { SecretLintRuleContext, SecretLintSourceCode } from '@secretlint/types';
import { KeyFinder, type Token } from './private-keys';

const UNUSED_RULES = [
  // With it, a comment in the text would switch the other rules off.
  'filter-comments',
  // These need a whole key in one text, or read the disk. KeyFinder also finds a key in a log or a patch.
  'privatekey',
  'gcp',
].map((name) => `@secretlint/secretlint-rule-${name}`);

/** Most lines of a log have no word as long as a token, and need no rule. */
const LONG_WORD = /\S{16}/;

/** Such as `postgres://app:app@db/test`. A password for a local or example host is taken for test data. */
const LOCAL_URL =
  /:\/\/[^@]*@(?:[\w-]+|127\.0\.0\.1|0\.0\.0\.0|host\.docker\.internal|\[::1]|(?:[\w-]+\.)*(?:localhost|test|example|invalid|example\.(?:com|org|net)))(?![\w.-])/;

/** As a README writes it: `postgres://<user>:<password>@…`. */
const PLACEHOLDER_PASSWORD = /:<[\w -]+>@/;

/** These end in a letter, which would hide the start of a token that follows. */
// eslint-disable-next-line no-control-regex
const ESCAPES = /\\[nrt]|(?:\x1b|\\u001b)\[[\d;]{0,40}[mK]/g;

interface Report {
  message: { messageId: string; data: Record<string, string> };
  range: readonly [number, number];
}

// The rules are called directly: secretlint's own runner is asynchronous, and keeps timings of every call for ever.
const reports: Report[] = [];
const context = {
  createTranslator: () => (messageId: string, data: unknown) => ({ messageId, data }),
  report: (report: Report) => reports.push(report),
} as unknown as SecretLintRuleContext;
const scanners = rules
  .filter(({ meta }) => !UNUSED_RULES.includes(meta.id))
  .map((rule) => rule.create(context, {}));

/** In order. Some rules apply only to files of a certain name. */
export function findTokens(text: string, filePath = 'text'): Token[] {
  if (!LONG_WORD.test(text)) return [];
  const content = withoutEscapes(text);
  for (const scanner of scanners) void scanner.file?.({ content, filePath } as SecretLintSourceCode);

  const tokens = reports.splice(0).flatMap(({ message: { messageId, data }, range }) => {
    // Some rules' ranges cover the variable's name instead of its value.
    const [value = ''] = Object.values(data);
    const start = content.indexOf(value, range[0]);
    return LOCAL_URL.test(value) || PLACEHOLDER_PASSWORD.test(value)
      ? []
      : { kind: messageId, start, end: start + value.length };
  });
  return [...tokens, ...new KeyFinder().find(content)].sort((a, b) => a.start - b.start);
}

/** Blanks the escapes out, so that offsets stay the same. */
export function withoutEscapes(text: string): string {
  return text.replace(ESCAPES, (escape) => (escape === '\\n' ? '\n' : '').padEnd(escape.length));
}
