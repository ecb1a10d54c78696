// Package managers download from the very addresses in a lockfile, and no setting stops that. Changing the file would
// put the mirror's address in the diff. So the addresses are swapped as the file is read, and back as it is written.
import type * as Fs from 'node:fs';

type FileCall = (file: unknown, ...rest: unknown[]) => unknown;

/**
 * Its source is loaded into the package manager, on the repository's Node.js. So it may use nothing from outside
 * itself, and no syntax that Node.js 8 lacks.
 */
export function redirectLockfiles(fs: typeof Fs, registry: string): void {
  if (!/\/(npm|npm-cli|pnpm|yarnpkg|yarn[-.\d]*)(\.c?js)?$/.test(String(process.argv[1]))) return;

  const isLockfile = (file: unknown): boolean =>
    /(^|\/)(yarn\.lock|package-lock\.json|pnpm-lock\.yaml)$/.test(String(file));
  const swap = (text: unknown, swapped: (url: string) => string): unknown =>
    typeof text === 'string' ? text.replace(/https?:\/\/[^\s"',}]+/g, swapped) : text;

  const originals = new Map<string, string>();
  /** The public registry that the lockfile uses. New packages get it too. */
  let usual = '';
  const toMirror = (text: unknown): unknown =>
    swap(text, (url) => {
      const found = /^https?:\/\/registry\.(?:npmjs\.org|yarnpkg\.com)\//.exec(url);
      if (found && !usual) usual = found[0];
      const mirrored = found ? registry + url.slice(found[0].length) : url;
      originals.set(mirrored, url);
      return mirrored;
    });
  const fromMirror = (text: unknown): unknown =>
    swap(text, (url) => {
      if (originals.has(url)) return String(originals.get(url));
      return usual && url.startsWith(registry) ? usual + url.slice(registry.length) : url;
    });

  const calls = fs as unknown as { readFile: FileCall; writeFile: FileCall; rename: FileCall };
  const { readFile, rename } = calls;
  calls.readFile = (file, ...rest) => {
    if (!isLockfile(file)) return readFile(file, ...rest);
    const done = rest.pop() as (error: unknown, text: unknown) => void;
    return readFile(file, ...rest, (error: unknown, text: unknown) => done(error, toMirror(text)));
  };

  const promised = Object(fs.promises) as typeof calls;
  const read = promised.readFile;
  promised.readFile = (file, ...rest) =>
    isLockfile(file) ? (read(file, ...rest) as Promise<unknown>).then(toMirror) : read(file, ...rest);

  for (const owner of [calls, promised]) {
    const write = owner.writeFile;
    owner.writeFile = (file, text, ...rest) =>
      write(file, isLockfile(file) ? fromMirror(text) : text, ...rest);
  }

  // pnpm writes another file, and renames that.
  calls.rename = (from, to, ...rest) => {
    const file = String(from);
    if (isLockfile(to)) fs.writeFileSync(file, String(fromMirror(fs.readFileSync(file, 'utf8'))));
    return rename(from, to, ...rest);
  };
}
