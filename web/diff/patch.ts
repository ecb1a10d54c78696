import { type ChangeData, type HunkData, parseDiff } from 'react-diff-view';
import type { Side } from '../../domain/review/comment';

export type LineEnding = 'lf' | 'crlf' | 'none';

export interface FileChange {
  /** The new path, unless the file is deleted. */
  path: string;
  /** A side is missing for a file that is added or deleted. */
  paths: Partial<Record<Side, string>>;
  /** Differs whenever the file's change does. */
  fingerprint: string;
  /** What the hunks do not show. */
  notes: string[];
  hunks: HunkData[];
  /** For the changed lines whose ending a reviewer should see. */
  endings: Map<ChangeData, LineEnding>;
  additions: number;
  deletions: number;
}

const NOTES: [RegExp, string][] = [
  [/^new file mode/m, 'added'],
  [/^deleted file mode/m, 'deleted'],
  [/^(GIT binary patch|Binary files )/m, 'binary'],
  [/^(\w+ file mode|index \S+) 120000$/m, 'symlink'],
  [/^(\w+ file mode|index \S+) 160000$/m, 'submodule'],
  [/^new file mode 100755$/m, 'executable'],
  [/^new mode/m, 'mode changed'],
];

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

/** The library reads only the hunks, since it trips over quoted names and binary patches. */
export function readPatch(patch: string): FileChange[] {
  return patch
    .split(/(?<=^|\n)(?=diff --git )/)
    .filter(Boolean)
    .map(readFile);
}

function readFile(text: string): FileChange {
  const start = text.indexOf('\n@@ ');
  const [header, body] = start < 0 ? [text, ''] : [text.slice(0, start), text.slice(start)];
  const notes = NOTES.filter(([pattern]) => pattern.test(header)).map(([, note]) => note);
  const [before, path] = pathsOf(header);
  const hunks = body ? hunksOf(body) : [];
  const lines = hunks.flatMap(({ changes }) => changes);
  const { endings, endingNotes } = readEndings(notes.includes('symlink') ? [] : lines, body);
  return {
    path,
    paths: {
      old: notes.includes('added') ? undefined : before,
      new: notes.includes('deleted') ? undefined : path,
    },
    fingerprint: [before, path, /^index (\S+)/m.exec(header)?.[1], ...notes].join(' '),
    notes: [...notes, ...endingNotes],
    hunks,
    endings,
    additions: lines.filter(({ type }) => type === 'insert').length,
    deletions: lines.filter(({ type }) => type === 'delete').length,
  };
}

/** A CR that ends a line is dropped, so that any other stands out. */
function hunksOf(body: string): HunkData[] {
  const lines = body.replace(/\r\n(?!\\)/g, '\n');
  return parseDiff(`--- a/file\n+++ b/file${lines}`)[0]?.hunks ?? [];
}

/** Where all lines end in CRLF, that is the file's habit, and no line is marked for it. */
function readEndings(
  lines: ChangeData[],
  body: string,
): Pick<FileChange, 'endings'> & { endingNotes: string[] } {
  const all = Array.from(body.matchAll(/\n[ +-][^\n]*(\n\\)?/g), ([line, isLast]): LineEnding =>
    isLast ? 'none' : line.endsWith('\r') ? 'crlf' : 'lf',
  );
  const [old, now] = (['insert', 'delete'] as const).map(
    (other) => new Set(lines.flatMap(({ type }, index) => (type === other ? [] : (all[index] ?? [])))),
  ) as [Set<LineEnding>, Set<LineEnding>];
  const has = (ending: LineEnding): boolean => old.has(ending) || now.has(ending);
  const isMixed = has('lf') && has('crlf');

  const endings = new Map<ChangeData, LineEnding>();
  for (const [index, line] of lines.entries()) {
    const ending = all[index];
    if (line.type !== 'normal' && ending && (isMixed || ending === 'none')) endings.set(line, ending);
  }
  const isChanged = isMixed && (old.has('lf') !== now.has('lf') || old.has('crlf') !== now.has('crlf'));
  const endingNotes = [
    ...(isChanged ? [old.size > 0 ? 'line endings changed' : 'mixed line endings'] : []),
    ...(now.has('none') && !old.has('none') ? ['no final newline'] : []),
  ];
  return { endings, endingNotes };
}

function pathsOf(header: string): [before: string, after: string] {
  const [, from, to] = /^(?:rename|copy) from ([^\n]*)\n(?:rename|copy) to ([^\n]*)/m.exec(header) ?? [];
  if (from && to) return [unquote(from), unquote(to)];
  // The first line names the same path twice.
  const twice = header.slice('diff --git '.length, header.indexOf('\n'));
  const path = unquote(twice.slice(0, (twice.length - 1) / 2)).slice('a/'.length);
  return [path, path];
}

/** Git puts an unusual name in quotes, with its bytes in octal. */
function unquote(name: string): string {
  if (!name.startsWith('"')) return name;
  const bytesOf = (run: string): Uint8Array =>
    Uint8Array.from(run.split('\\').slice(1), (octal) => parseInt(octal, 8));
  return name
    .slice(1, -1)
    .replace(/(?:\\[0-7]{3})+|\\(.)/g, (run, letter?: string) =>
      letter ? (ESCAPES[letter] ?? letter) : new TextDecoder().decode(bytesOf(run)),
    );
}
