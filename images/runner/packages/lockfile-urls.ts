// Yarn 1 downloads from the very addresses in its lockfile, and has no setting against that. Changing the file would
// put the mirror's address in the diff. So the addresses are swapped as the file is read, and back as it is written.
import type * as Fs from 'node:fs';

type FileCall = (file: unknown, ...rest: unknown[]) => unknown;

/**
 * Its source is loaded into the package manager, on the repository's Node.js. So it may use nothing from outside
 * itself, and no syntax that Node.js 8 lacks.
 */
export function redirectLockfiles(fs: typeof Fs, registry: string): void {
  if (!/\/(npm|npm-cli\.js|yarn(pkg)?([-.\d]*\.c?js)?)$/.test(String(process.argv[1]))) return;

  const isLockfile = (file: unknown): boolean => /(^|\/)(yarn\.lock|package-lock\.json)$/.test(String(file));
  const originals = new Map<string, string>();
  let usual = registry;

  const toMirror = (text: unknown): unknown =>
    typeof text !== 'string'
      ? text
      : text.replace(
          /"(https?:\/\/registry\.(?:npmjs\.org|yarnpkg\.com)\/)([^"]+)"/g,
          (url, base: string, path: string) => {
            if (originals.size === 0) usual = base;
            originals.set(path, url);
            return `"${registry}${path}"`;
          },
        );

  const fromMirror = (text: unknown): unknown =>
    typeof text !== 'string'
      ? text
      : text.replace(/"(https?:[^"]+)"/g, (quoted, url: string) => {
          if (!url.startsWith(registry)) return quoted;
          const path = url.slice(registry.length);
          return originals.has(path) ? String(originals.get(path)) : `"${usual}${path}"`;
        });

  const calls = fs as unknown as { readFile: FileCall; writeFile: FileCall };
  const { readFile } = calls;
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
}
