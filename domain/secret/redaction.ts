import { asciiJson } from '../common/ascii-json';

export type Redact = (text: string) => string;

export interface Redactor extends Redact {
  /** The same result, in pieces that each take a moment, so that the caller can pause between them. */
  inPieces(text: string): Generator<string>;
}

/** Shorter values are ordinary words too often to be replaced wherever they appear. */
export const MIN_REDACTED_LENGTH = 6;

const PIECE_LENGTH = 256 * 1024;

/** Makes a function that replaces each secret with `[redacted:NAME]`, in one pass however many secrets there are. */
export function redactor(secrets: { name: string; value: string }[]): Redactor {
  const names = new Map(secrets.flatMap(({ name, value }) => spellings(value).map((text) => [text, name])));
  const byStart = new Map<number, string[]>();
  for (const spelling of [...names.keys()].sort((a, b) => b.length - a.length)) {
    let hash = 0;
    for (let at = 0; at < MIN_REDACTED_LENGTH; at++) hash = roll(hash, spelling.charCodeAt(at));
    if (!byStart.get(hash)?.push(spelling)) byStart.set(hash, [spelling]);
  }

  function* inPieces(text: string): Generator<string> {
    let copied = 0;
    let hash = 0;
    for (let at = 0; at < MIN_REDACTED_LENGTH - 1; at++) hash = roll(hash, text.charCodeAt(at));

    for (let start = 0; start < text.length;) {
      let piece = '';
      for (const end = Math.min(start + PIECE_LENGTH, text.length); start < end; start++) {
        hash = roll(hash, text.charCodeAt(start + MIN_REDACTED_LENGTH - 1));
        const candidates = byStart.get(hash);
        const longest = candidates && firstAt(text, start, candidates);
        if (!longest) continue;
        // Overlapping secrets become one marker, so that no part of either shows.
        if (start >= copied) piece += `${text.slice(copied, start)}[redacted:${names.get(longest) ?? ''}]`;
        copied = Math.max(copied, start + longest.length);
      }
      yield piece + text.slice(copied, start);
      copied = Math.max(copied, start);
    }
  }

  const redact: Redact = (text) =>
    names.size === 0 || text.length < MIN_REDACTED_LENGTH ? text : [...inPieces(text)].join('');
  return Object.assign(redact, { inPieces });
}

/** A hash of the last `MIN_REDACTED_LENGTH` characters: each step shifts an older one out of its 30 bits. */
function roll(hash: number, code: number): number {
  return ((hash << Math.ceil(30 / MIN_REDACTED_LENGTH)) ^ code) & 0x3fff_ffff;
}

function firstAt(text: string, start: number, candidates: string[]): string | undefined {
  return candidates.find((candidate) => text.startsWith(candidate, start));
}

/** Output is stored by the line, so each line of a secret counts, as it is and as programs often encode it. */
function spellings(value: string): string[] {
  const lines = value.split('\n').map((line) => line.trim());
  return (
    [value, ...lines]
      .filter((text) => text.length >= MIN_REDACTED_LENGTH)
      .flatMap((text) => [text, inJson(text), asciiJson(inJson(text)), encodeURIComponent(text)])
      // A line that no adapter knows is kept as the JSON that it came in, and a patch is read byte by byte.
      .flatMap((text) => [text, inJson(text), byteByByte(text)])
  );
}

function inJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function byteByByte(text: string): string {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join('');
}

/** Only added lines: the others are the repository's own, and the patch would not apply without them. */
export function* redactPatchInPieces(patch: string, redact: Redactor): Generator<string> {
  let inHunk = false;
  let copied = 0;
  let piece = '';
  for (let start = 0, pauseAt = PIECE_LENGTH; start < patch.length;) {
    const end = patch.indexOf('\n', start);
    const line = patch.slice(start, end < 0 ? undefined : end);
    inHunk = line.startsWith('@@') || (inHunk && !line.startsWith('diff --git'));
    if (inHunk && line.startsWith('+') && line.length > MIN_REDACTED_LENGTH) {
      piece += patch.slice(copied, start + 1);
      copied = start + line.length;
      for (const part of redact.inPieces(line.slice(1))) {
        piece += part;
        if (line.length <= PIECE_LENGTH) continue;
        yield piece;
        piece = '';
      }
    }
    start += line.length + 1;
    if (start < pauseAt) continue;
    yield piece;
    [piece, pauseAt] = ['', start + PIECE_LENGTH];
  }
  yield piece + patch.slice(copied);
}
