// Git LFS as the runner and the worker both see it. A commit has a small pointer in place of each such file.
import { createHash } from 'node:crypto';

export const MAX_POINTER_BYTES = 200;

export interface Pointer {
  /** The SHA-256 of the file. */
  oid: string;
  size: number;
}

/** Runs git with this on its stdin. */
export type FeedGit = (args: string[], input?: string) => Promise<string>;

const POINTER = String.raw`version https://git-lfs\.github\.com/spec/v1\noid sha256:([0-9a-f]{64})\nsize (\d{1,15})`;

export function formatPointer({ oid, size }: Pointer): string {
  return `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${size}\n`;
}

export function parsePointer(text: string): Pointer | undefined {
  const [, oid, size] = new RegExp(`^${POINTER}\n?$`).exec(text) ?? [];
  return oid ? { oid, size: Number(size) } : undefined;
}

/** Where git-lfs itself would keep the file, in a folder such as `.git/lfs`. */
export function lfsPath(store: string, oid: string): string {
  return `${store}/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`;
}

/** The pointers among some objects, by their ids in git. */
export async function pointersAmong(git: FeedGit, ids: string[]): Promise<Map<string, Pointer>> {
  if (ids.length === 0) return new Map();
  const listed = await git(['cat-file', '--buffer', '--batch-check'], asLines(ids));
  const small = [...listed.matchAll(/^(\w+) blob (1\d\d)$/gm)].map(([, id = '']) => id);
  if (small.length === 0) return new Map();
  const contents = await git(['cat-file', '--buffer', '--batch'], asLines(small));
  // Each is known by its own hash, since any blob can hold text that looks like a pointer or like git's output.
  const found = [...contents.matchAll(new RegExp(POINTER, 'g'))].map(([, oid = '', size]) => {
    const pointer = { oid, size: Number(size) };
    return [idOf(formatPointer(pointer)), pointer] as const;
  });
  const wanted = new Set(small);
  return new Map(found.filter(([id]) => wanted.has(id)));
}

function idOf(text: string): string {
  return createHash('sha1').update(`blob ${text.length}\0${text}`).digest('hex');
}

/** The pointers that some commits bring, each with one of its paths. `commits` are as for `git rev-list`. */
export async function pointersAdded(
  git: FeedGit,
  commits: string[],
): Promise<(Pointer & { path: string })[]> {
  const listed = await git(['rev-list', '--objects', `--filter=blob:limit=${MAX_POINTER_BYTES}`, ...commits]);
  const paths = new Map([...listed.matchAll(/^(\w+) (.+)$/gm)].map(([, id = '', path = '']) => [id, path]));
  const pointers = await pointersAmong(git, [...paths.keys()]);
  return [...pointers].map(([id, pointer]) => ({ ...pointer, path: paths.get(id) ?? '' }));
}

/**
 * The tree of `to`, with the file itself in place of each pointer that differs from `from`, where `blobOf` has it.
 * A patch of pointers could be neither read nor applied. `git` needs an index of its own.
 */
export async function withContents(
  git: FeedGit,
  { from, to }: { from: string; to: string },
  blobOf: (pointer: Pointer, id: string) => Promise<string | undefined>,
): Promise<string> {
  const listed = await git(['diff-tree', '-r', '--no-renames', from, to]);
  const files = [...listed.matchAll(/^:\d+ (100\d+) (\w+) (\w+) \w+\t([^\n]+)/gm)].map(
    ([, mode = '', before = '', id = '', quotedPath = '']) => ({ mode, before, id, quotedPath }),
  );
  const pointers = await pointersAmong(
    git,
    files.map(({ id }) => id),
  );
  const changed = files.filter(({ id }) => pointers.has(id));
  if (changed.length === 0) return to;

  await git(['read-tree', to]);
  const paths = asLines(changed.map(({ quotedPath }) => quotedPath));
  const filters = (await git(['check-attr', '--cached', '--stdin', 'filter'], paths)).split('\n');
  const entries: string[] = [];
  for (const [index, { mode, before, id, quotedPath }] of changed.entries()) {
    // On any other path, a checkout would have the pointer itself.
    const pointer = filters[index]?.endsWith(': filter: lfs') ? pointers.get(id) : undefined;
    const blob = pointer && (await blobOf(pointer, id));
    // A file that has only moved into Git LFS would vanish from the patch.
    if (blob && blob !== before) entries.push(`${mode} ${blob}\t${quotedPath}`);
  }
  await git(['update-index', '--index-info'], asLines(entries));
  return git(['write-tree']);
}

export function asLines(items: string[]): string {
  return items.map((item) => `${item}\n`).join('');
}
