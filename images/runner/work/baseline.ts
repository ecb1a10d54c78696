// The tracked files as the agent found them. Git cannot tell whether one was touched: with `text`, `ident` or
// `working-tree-encoding`, it takes a file that it has just checked out for changed.
import { createHash } from 'node:crypto';
import {
  closeSync,
  existsSync,
  lstatSync,
  openSync,
  readFileSync,
  readlinkSync,
  readSync,
  renameSync,
  type Stats,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import type { Job } from '../../../domain/sandbox/sandbox';
import { CHECKED_OUT, CHECKOUT } from '../../layout';
import { fieldsOf, gitIn, onDisk } from '../git';

export const NO_FILE = 'none';
export const GITLINK = '160000';

export interface FoundFile {
  /** Its mode and id in git. */
  entry: string;
  /** The mode and id of its bytes on the disk. */
  state: string;
  size: number;
}

export type Baseline = Map<string, FoundFile>;

type Records = { path: string; files: [string, FoundFile][] }[];

/** From here on, what changes in the checkout is the agent's work. */
export async function markCheckedOut({ readOnly, submodules }: Job): Promise<void> {
  const records: Records = [];
  for (const { path } of readOnly ? [] : [{ path: '.' }, ...submodules]) {
    // The setup may have removed a submodule.
    if (!existsSync(join(CHECKOUT, path, '.git'))) continue;
    records.push({ path, files: await recordFiles(join(CHECKOUT, path)) });
  }
  writeFileSync(`${CHECKED_OUT}.part`, JSON.stringify(records));
  renameSync(`${CHECKED_OUT}.part`, CHECKED_OUT);
}

/** `path` is the checkout's or a submodule's. An older runner left no record, and then every file counts as touched. */
export function readBaseline(path: string): Baseline {
  try {
    const records = JSON.parse(readFileSync(CHECKED_OUT, 'utf8')) as Records;
    return new Map(records.find((record) => record.path === path)?.files);
  } catch {
    return new Map();
  }
}

async function recordFiles(folder: string): Promise<[string, FoundFile][]> {
  const listed = (await gitIn(folder).list(['ls-files', '-z', '--stage'])).map(fieldsOf);
  return listed
    .filter(([[, , stage]]) => stage === '0')
    .map(([[mode = '', id = ''], path]) => {
      const file = onDisk(folder, path);
      return [path, { entry: `${mode} ${id}`, state: stateOf(file), size: statsOf(file)?.size ?? 0 }];
    });
}

/** Whether the file is as the agent found it. One that is still missing counts too. */
export function isUntouched(file: Buffer, found: FoundFile | undefined): boolean {
  // A file of another size need not be read, however large it has grown.
  if (!found || (found.state !== NO_FILE && statsOf(file)?.size !== found.size)) return false;
  return stateOf(file) === found.state;
}

/** Whether the setup deleted the file. A submodule never was a file. */
export function wasMissing(found: FoundFile | undefined): boolean {
  return found?.state === NO_FILE && !found.entry.startsWith(GITLINK);
}

/** The mode and id that git would give a file if it converted nothing. */
export function stateOf(file: Buffer): string {
  const stats = statsOf(file);
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return NO_FILE;
  const id = createHash('sha1').update(`blob ${stats.size}\0`);
  if (stats.isSymbolicLink()) return `120000 ${id.update(readlinkSync(file, 'buffer')).digest('hex')}`;

  const descriptor = openSync(file, 'r');
  const piece = Buffer.allocUnsafe(Math.min(stats.size, 1024 * 1024));
  for (let read; (read = readSync(descriptor, piece)) > 0;) id.update(piece.subarray(0, read));
  closeSync(descriptor);
  return `${stats.mode & 0o100 ? '100755' : '100644'} ${id.digest('hex')}`;
}

/** Undefined too where a file or a looping link has taken the place of one of its folders. */
export function statsOf(file: Buffer): Stats | undefined {
  try {
    return lstatSync(file);
  } catch (error) {
    if (/^(ENOENT|ENOTDIR|ELOOP)$/.test((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}
