// The tracked files as the agent found them. Git cannot tell whether one was touched: with `text`, `ident` or
// `working-tree-encoding`, it takes a file that it has just checked out for changed.
import { createHash } from 'node:crypto';
import {
  closeSync,
  lstatSync,
  openSync,
  readFileSync,
  readlinkSync,
  readSync,
  renameSync,
  type Stats,
  writeFileSync,
} from 'node:fs';
import type { Job } from '../../../domain/sandbox';
import { CHECKED_OUT, CHECKOUT } from '../../layout';
import { fieldsOf, gitIn, onDisk } from '../git';

export const NO_FILE = 'none';

export interface FoundFile {
  /** Its mode and id in git. */
  entry: string;
  /** The mode and id of its bytes on the disk. */
  state: string;
  size: number;
}

export type Baseline = Map<string, FoundFile>;

/** From here on, what changes in the checkout is the agent's work. */
export async function markCheckedOut({ readOnly }: Job): Promise<void> {
  const baseline: Baseline = new Map();
  for (const line of readOnly ? [] : await gitIn(CHECKOUT).list(['ls-files', '-z', '--stage'])) {
    const [[mode = '', id = '', stage], path] = fieldsOf(line);
    if (stage !== '0') continue;
    const file = onDisk(CHECKOUT, path);
    baseline.set(path, { entry: `${mode} ${id}`, state: stateOf(file), size: statsOf(file)?.size ?? 0 });
  }
  writeFileSync(`${CHECKED_OUT}.part`, JSON.stringify([...baseline]));
  renameSync(`${CHECKED_OUT}.part`, CHECKED_OUT);
}

/** Without a record, as from an earlier version's runner, every file may have been touched. */
export function readBaseline(): Baseline {
  try {
    return new Map(JSON.parse(readFileSync(CHECKED_OUT, 'utf8')) as [string, FoundFile][]);
  } catch {
    return new Map();
  }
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
