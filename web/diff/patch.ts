import { type HunkData, parseDiff } from 'react-diff-view';

export interface FileChange {
  path: string;
  /** What the hunks do not show. */
  notes: string[];
  hunks: HunkData[];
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

/** The library reads only the hunks, since it trips over quoted names and binary patches. */
export function readPatch(patch: string): FileChange[] {
  return patch
    .split(/(?<=^|\n)(?=diff --git )/)
    .filter(Boolean)
    .map((file) => {
      const start = file.indexOf('\n@@ ');
      const header = start < 0 ? file : file.slice(0, start);
      const hunks = start < 0 ? [] : hunksOf(file.slice(start));
      const count = (wanted: string): number =>
        hunks.flatMap(({ changes }) => changes).filter(({ type }) => type === wanted).length;
      return {
        path: pathOf(header),
        notes: NOTES.filter(([pattern]) => pattern.test(header)).map(([, note]) => note),
        hunks,
        additions: count('insert'),
        deletions: count('delete'),
      };
    });
}

/** A CR that ends a line is dropped, so that any other stands out. */
function hunksOf(body: string): HunkData[] {
  return parseDiff(`--- a/file\n+++ b/file${body.replaceAll('\r\n', '\n')}`)[0]?.hunks ?? [];
}

function pathOf(header: string): string {
  const [, from, to] = /^(?:rename|copy) from (.*)\n(?:rename|copy) to (.*)/m.exec(header) ?? [];
  if (from && to) return `${unquote(from)} → ${unquote(to)}`;
  // The first line names the same path twice.
  const twice = header.slice('diff --git '.length, header.indexOf('\n'));
  return unquote(twice.slice(0, (twice.length - 1) / 2)).slice('a/'.length);
}

/** Git puts an unusual name in quotes, with its bytes in octal. */
function unquote(name: string): string {
  if (!name.startsWith('"')) return name;
  const bytesOf = (run: string): Uint8Array =>
    Uint8Array.from(run.split('\\').slice(1), (octal) => parseInt(octal, 8));
  return name
    .slice(1, -1)
    .replace(
      /(?:\\[0-7]{3})+|\\(["\\])/g,
      (run, literal?: string) => literal ?? new TextDecoder().decode(bytesOf(run)),
    );
}
