// An artifact is redacted while it streams, byte for byte as it was but for the secrets. It need not be UTF-8.
import { KB, MB } from '../common/text';
import { type Redactor, redactor, type RedactPiece } from '../secret/redaction';
import { maskTokens, OutputMask } from '../tokens/mask';

export type RedactFile = (chunks: AsyncIterable<Buffer>) => AsyncGenerator<Buffer>;

/** As git does, a file counts as binary if its start has a NUL. */
const START_BYTES = 8 * KB;
const MAX_LINE_LENGTH = MB;

/** Reports spell these characters in different ways. */
const XML_SPELLINGS: Record<string, string>[] = [
  { '"': '"', "'": "'" },
  { '"': '&quot;', "'": "'" },
  { '"': '&quot;', "'": '&apos;' },
  { '"': '&quot;', "'": '&#39;' },
  { '"': '&#34;', "'": '&#39;' },
].map((quotes) => ({ '&': '&amp;', '<': '&lt;', '>': '&gt;', ...quotes }));

/** Text is redacted as a log is. A binary file is left to `inBinary`, which should spare what may be there by chance. */
export function fileRedactor(secrets: { name: string; value: string }[], inBinary: Redactor): RedactFile {
  const inText = redactor(
    secrets.flatMap(({ name, value }) => [value, ...inXml(value)].map((each) => ({ name, value: each }))),
  );
  const redactorFor = (start: string): RedactPiece => {
    if (start.slice(0, START_BYTES).includes('\0')) return inBinary.inPieces();
    const [withoutSecrets, withoutTokens] = [inText.inPieces(), tokenMask()];
    return (piece, isLast) => withoutTokens(withoutSecrets(piece, isLast), isLast);
  };

  return async function* (chunks) {
    let redact: RedactPiece | undefined;
    let text = '';
    for await (const chunk of chunks) {
      text += chunk.toString('latin1');
      if (!redact && text.length < START_BYTES) continue;
      redact ??= redactorFor(text);
      yield Buffer.from(redact(text, false), 'latin1');
      text = '';
    }
    yield Buffer.from((redact ?? redactorFor(text))(text, true), 'latin1');
  };
}

function inXml(value: string): string[] {
  return XML_SPELLINGS.map((spelling) => value.replace(/[&<>"']/g, (sign) => spelling[sign] ?? sign));
}

/** Holds back the start of a line, since a token must be seen whole. A very long line is cut between words. */
function tokenMask(): RedactPiece {
  const keys = new OutputMask();
  let held = '';
  return (piece, isLast) => {
    const isLong = held.length > MAX_LINE_LENGTH;
    const end = isLast ? piece.length : piece.lastIndexOf('\n') + 1 || (isLong ? wordsEnd(piece) : 0);
    const text = end > 0 || isLast ? held + piece.slice(0, end) : '';
    held = text ? piece.slice(end) : held + piece;
    return maskTokens(keys.apply({ type: 'output', text }).text);
  };
}

function wordsEnd(piece: string): number {
  return Math.max(piece.lastIndexOf(' '), piece.lastIndexOf('"')) + 1 || piece.length;
}
