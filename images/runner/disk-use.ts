// Counts what a sandbox keeps on the engine's disk. A character of a path stands for one byte, since a name may not be UTF-8.
import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, type Stats, statSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { type DiskUse, MIN_FILE_BYTES } from '../../domain/sandbox/disk-space';
import { AGENT_HOME, CHECKED_OUT, CHECKOUT, WORK } from '../layout';
import { ARCHIVE } from './setup-cache';
import { unlessItThrows } from './unless-it-throws';

const BLOCK_BYTES = 512;
const ROOT_UID = 0;
const READ_AND_ENTER = 0o500;
/** The runner goes on printing and forwarding between so many files. */
const FILES_AT_ONCE = 200;
const MAX_NAMED = 3;
/** A folder is named by the entry that holds this share of it. One with less than the rest of the whole is not named. */
const MOST = 0.9;

type Entry = DiskUse['largest'][number];

export async function countDiskUse(opensShutFolders: boolean, skipped?: string): Promise<DiskUse> {
  const count = (): FileCount => new FileCount(opensShutFolders, skipped);
  // First, or a file that is deleted during the count could be counted twice.
  const deleted = { name: 'deleted files that are still open', bytes: deletedButOpen() };
  const entries = [deleted, ...(await count().below(WORK, [CHECKOUT, AGENT_HOME]))];
  // An image may declare volumes of its own.
  for (const volume of otherVolumes()) entries.push(await count().of(volume));

  const bytes = sum(entries);
  const largest = entries
    .filter((entry) => entry.bytes > bytes * (1 - MOST))
    .sort((one, other) => other.bytes - one.bytes)
    .slice(0, MAX_NAMED);
  return { bytes, largest: largest.map((entry) => ({ ...entry, name: shown(entry.name) })) };
}

/** For the worker, which asks from a container that the agent cannot reach. */
export async function printDiskUse(): Promise<void> {
  // While the runner stores or restores a setup's result, that is on the disk twice.
  const skipped = existsSync(CHECKED_OUT) ? undefined : ARCHIVE;
  console.log(JSON.stringify(await countDiskUse(process.argv.includes('--open-shut-folders'), skipped)));
}

class FileCount {
  #files = 0;
  /** The inodes that may be met again: files with several names, and folders, which may be moved meanwhile. */
  readonly #counted = new Set<number>();

  constructor(
    private readonly opensShutFolders: boolean,
    private readonly skipped?: string,
  ) {}

  /** The entries of a folder. Those in `unfolded` are replaced by their own. */
  async below(folder: string, unfolded: string[] = []): Promise<Entry[]> {
    const stats = statsOf(folder);
    if (!stats?.isDirectory()) return [];
    const openMode = stats.mode | READ_AND_ENTER;
    const opens = this.opensShutFolders && stats.mode !== openMode;
    if (opens) unlessItThrows(() => chmodSync(bytesOf(folder), openMode));
    const entries: Entry[] = [];
    for (const name of unlessItThrows(() => readdirSync(bytesOf(folder), 'latin1')) ?? []) {
      const path = `${folder}/${name}`;
      if (unfolded.includes(path)) for (const entry of await this.below(path)) entries.push(entry);
      else entries.push(await this.of(path));
    }
    // A mode that the agent has set meanwhile stays.
    if (opens && statsOf(folder)?.mode === openMode) {
      unlessItThrows(() => chmodSync(bytesOf(folder), stats.mode));
    }
    return entries;
  }

  async of(path: string): Promise<Entry> {
    if (++this.#files % FILES_AT_ONCE === 0) await setImmediate();
    const stats = statsOf(path);
    if (!stats || path === this.skipped || this.#counted.has(stats.ino)) return { name: path, bytes: 0 };
    // What is root's came from the worker or the image, such as the history that a warm sandbox is sent.
    const ownBytes = stats.uid === ROOT_UID ? 0 : Math.max(stats.blocks * BLOCK_BYTES, MIN_FILE_BYTES);
    if (stats.nlink > 1 || stats.isDirectory()) this.#counted.add(stats.ino);
    if (!stats.isDirectory()) return { name: path, bytes: ownBytes };
    const entries = await this.below(path);
    const bytes = ownBytes + sum(entries);
    return { name: entries.find((entry) => entry.bytes > bytes * MOST)?.name ?? path, bytes };
  }
}

function otherVolumes(): string[] {
  const mounts = readFileSync('/proc/self/mountinfo', 'latin1')
    .split('\n')
    .map((line) => line.split(' '))
    .map(([, , device, , path = '', options = '']) => ({ device, path, options }));
  const work = mounts.find(({ path }) => path === WORK);
  return mounts
    .filter((mount) => mount !== work && mount.device === work?.device && mount.options.startsWith('rw'))
    .map(({ path }) => path);
}

function deletedButOpen(): number {
  const { dev } = statSync(WORK);
  const files = new Map<number, number>();
  for (const process of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
    for (const descriptor of unlessItThrows(() => readdirSync(`/proc/${process}/fd`)) ?? []) {
      const stats = unlessItThrows(() => statSync(`/proc/${process}/fd/${descriptor}`));
      if (stats?.dev === dev && stats.nlink === 0) files.set(stats.ino, stats.blocks * BLOCK_BYTES);
    }
  }
  return [...files.values()].reduce((total, bytes) => total + bytes, 0);
}

function shown(path: string): string {
  return bytesOf(path).toString().replace(`${CHECKOUT}/`, '').replace(`${AGENT_HOME}/`, '~/');
}

function statsOf(path: string): Stats | undefined {
  return unlessItThrows(() => lstatSync(bytesOf(path)));
}

function bytesOf(path: string): Buffer {
  return Buffer.from(path, 'latin1');
}

function sum(entries: Entry[]): number {
  return entries.reduce((total, { bytes }) => total + bytes, 0);
}
