// An artifact is redacted while it streams, byte for byte as it was but for the secrets. It need not be UTF-8.
import { KB, MB } from '../../domain/common/text';
import type { StoredRun } from '../../domain/run/stored';
import { redactor } from '../../domain/secret/redaction';
import { maskTokens, OutputMask } from '../../domain/tokens/mask';
import { unsealSecrets } from '../../store/secrets';
import { patchRedactor } from '../secrets/secrets';
import type { Services } from '../services';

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

/** Text is redacted as a log is. A binary file loses only what cannot be there by chance, as a patch does. */
export async function fileRedactor(services: Services, run: StoredRun): Promise<RedactFile> {
  const secrets = await unsealSecrets(services.db, services.secretsKey, run);
  const inText = redactor(
    secrets.flatMap(({ name, value }) => [value, ...inXml(value)].map((each) => ({ name, value: each }))),
  );
  const inBinary = await patchRedactor(services, run);

  return async function* (chunks) {
    let redact: ((piece: string, isLast: boolean) => string) | undefined;
    let start = '';
    const next = (piece: string, isLast: boolean): string => {
      if (redact) return redact(piece, isLast);
      start += piece;
      if (start.length < START_BYTES && !isLast) return '';
      if (start.slice(0, START_BYTES).includes('\0')) redact = inBinary.inPieces();
      else {
        const [withoutSecrets, withoutTokens] = [inText.inPieces(), tokenMask()];
        redact = (text, isEnd) => withoutTokens(withoutSecrets(text, isEnd), isEnd);
      }
      return redact(start, isLast);
    };
    for await (const chunk of chunks) yield Buffer.from(next(chunk.toString('latin1'), false), 'latin1');
    yield Buffer.from(next('', true), 'latin1');
  };
}

function inXml(value: string): string[] {
  return XML_SPELLINGS.map((spelling) => value.replace(/[&<>"']/g, (sign) => spelling[sign] ?? sign));
}

/** Holds back the start of a line, since a token must be seen whole. */
function tokenMask(): (piece: string, isLast: boolean) => string {
  const keys = new OutputMask();
  let held = '';
  return (piece, isLast) => {
    const isDue = isLast || held.length + piece.length > MAX_LINE_LENGTH;
    const lineEnd = piece.lastIndexOf('\n') + 1;
    const end = isLast ? piece.length : lineEnd || (isDue ? piece.lastIndexOf(' ') + 1 || piece.length : 0);
    if (end === 0 && !isLast) {
      held += piece;
      return '';
    }
    const text = held + piece.slice(0, end);
    held = piece.slice(end);
    return maskTokens(keys.apply({ type: 'output', text }).text);
  };
}
