import { asciiJson } from '../common/ascii-json';

export type Redact = (text: string) => string;

/** Takes a text piece by piece. What may be the start of a secret is held back until the next piece, or the last. */
export type RedactPiece = (piece: string, isLast: boolean) => string;

export interface Redactor extends Redact {
  /** For a text that is too large to hold. The results, joined, are the same wherever it was cut. */
  inPieces(onSecret?: () => void): RedactPiece;
}

/** Shorter values are ordinary words too often to be replaced wherever they appear. */
export const MIN_REDACTED_LENGTH = 6;

/** Makes a function that replaces each secret with `[redacted:NAME]`, in one pass however many secrets there are. */
export function redactor(secrets: { name: string; value: string }[]): Redactor {
  const names = new Map(secrets.flatMap(({ name, value }) => spellings(value).map((text) => [text, name])));
  const byStart = new Map<number, string[]>();
  const longestFirst = [...names.keys()].sort((a, b) => b.length - a.length);
  for (const spelling of longestFirst) {
    let hash = 0;
    for (let at = 0; at < MIN_REDACTED_LENGTH; at++) hash = roll(hash, spelling.charCodeAt(at));
    if (!byStart.get(hash)?.push(spelling)) byStart.set(hash, [spelling]);
  }

  function inPieces(onSecret?: () => void): RedactPiece {
    let held = '';
    /** How much of `held` is part of a secret that has been replaced. */
    let replaced = 0;
    return (piece, isLast) => {
      const text = held + piece;
      const end = isLast ? text.length : Math.max(text.length - (longestFirst[0]?.length ?? 0), 0);
      let [redacted, copied, hash] = ['', replaced, 0];
      for (let at = 0; at < MIN_REDACTED_LENGTH - 1; at++) hash = roll(hash, text.charCodeAt(at));

      for (let start = 0; start < end; start++) {
        hash = roll(hash, text.charCodeAt(start + MIN_REDACTED_LENGTH - 1));
        const candidates = byStart.get(hash);
        const longest = candidates && firstAt(text, start, candidates);
        if (!longest) continue;
        onSecret?.();
        // Overlapping secrets become one marker, so that no part of either shows.
        if (start >= copied) redacted += `${text.slice(copied, start)}[redacted:${names.get(longest) ?? ''}]`;
        copied = Math.max(copied, start + longest.length);
      }
      held = text.slice(end);
      replaced = Math.max(copied - end, 0);
      return redacted + text.slice(copied, end);
    };
  }

  const redact: Redact = (text) =>
    names.size === 0 || text.length < MIN_REDACTED_LENGTH ? text : inPieces()(text, true);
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

/** Line by line, so that each line keeps its number. */
export function inEveryLine(redactLine: RedactPiece): RedactPiece {
  return (piece, isLast) => {
    const parts = piece.split('\n');
    return parts.map((part, index) => redactLine(part, isLast || index < parts.length - 1)).join('\n');
  };
}

/** Only added lines: the others are the repository's own, and the patch would not apply without them. */
export function inAddedLines(redactLine: RedactPiece): RedactPiece {
  return inHunkLines(['+'], redactLine);
}

/** For a patch whose old side is an agent's work too. */
export function inWholeHunks(redactLine: RedactPiece): RedactPiece {
  return inHunkLines(['+', '-', ' '], redactLine);
}

function inHunkLines(signs: string[], redactLine: RedactPiece): RedactPiece {
  let inHunk = false;
  /** The first character of the line that is being read. */
  let sign = '';
  const redactPart: RedactPiece = (part, endsLine) => {
    const lead = sign ? '' : part.charAt(0);
    sign ||= lead;
    // A hunk begins with `@@`, and the next file with `diff --git`.
    inHunk = sign === '@' || (inHunk && sign !== 'd');
    const isWanted = inHunk && signs.includes(sign);
    if (endsLine) sign = '';
    return isWanted ? lead + redactLine(part.slice(lead.length), endsLine) : part;
  };
  return inEveryLine(redactPart);
}
