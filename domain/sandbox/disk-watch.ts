// Ordinary engines have no quotas, so a sandbox's files have to be counted. That is slow, but asking a disk for its free
// space costs nothing. So they are counted only once the disk has lost so much room that a run may have to stop.
import {
  DEFAULT_DISK_MB,
  DISK_RAN_SHORT,
  type DiskSpace,
  type DiskStop,
  type DiskUse,
  isShort,
  MIN_FILE_BYTES,
  reasonToStop,
  roomLeft,
} from './disk-space';

const MB = 1024 * 1024;
/** Or a run that is close to its limit would be counted again for each write of its neighbours. */
const MIN_STEP_SHARE = 0.02;

export interface DiskWatchOptions {
  limitMb: number | undefined;
  /** How far past its limit a run may go before this watch acts. */
  marginMb?: number;
  /** Free space hides a write if something else is deleted at the same moment. So the files are also counted this often. */
  recountMs: number;
  now: () => number;
  /** A folder that its owner may not read can be counted only by changing its mode for a moment. */
  countFiles: (opensShutFolders: boolean) => Promise<DiskUse>;
}

export class DiskWatch {
  readonly #limitMb: number;
  readonly #allowedBytes: number;
  #use: DiskUse = { bytes: 0, largest: [] };
  /** The most that the sandbox can have grown by since its last count began. */
  #lostBytes = 0;
  #countedAt: number;
  #counting?: Promise<void>;
  #firstSpace?: DiskSpace;
  #lastSpace?: DiskSpace;

  constructor(private readonly options: DiskWatchOptions) {
    this.#limitMb = options.limitMb ?? DEFAULT_DISK_MB;
    this.#allowedBytes = (this.#limitMb + (options.marginMb ?? 0)) * MB;
    this.#countedAt = options.now();
  }

  /** Takes a reading of the disk. It does not wait for a count, since a fast writer could fill the disk meanwhile. */
  look(space: DiskSpace): DiskStop | undefined {
    const { recountMs, now } = this.options;
    this.#note(space);

    const stop = reasonToStop(this.#use, space, this.#limitMb);
    if (stop && (this.#use.bytes > this.#allowedBytes || isShort(space, 1 / 2))) return stop;
    if (this.#counting) {
      // At this pace the disk would be full before the count could say who is filling it.
      return isShort(space, 1 / 4) && this.#lostBytes > roomLeft(space) ? DISK_RAN_SHORT : undefined;
    }

    const step = Math.min(
      Math.max(this.#allowedBytes - this.#use.bytes, this.#allowedBytes * MIN_STEP_SHARE),
      isShort(space) ? roomLeft(space) / 4 : Infinity,
    );
    if (this.#lostBytes > step || now() - this.#countedAt > recountMs) {
      // A program may be testing permissions, so its folders stay shut unless they can be hiding too much.
      const mayHideTooMuch = isShort(space) || roomLost(this.#firstSpace, space) > this.#allowedBytes;
      this.#counting = this.#count(mayHideTooMuch).finally(() => (this.#counting = undefined));
    }
    return undefined;
  }

  /** For when no program is left, and a disk that is short no longer matters. */
  async lookAtEnd(space: DiskSpace): Promise<DiskStop | undefined> {
    await this.counted();
    this.#note(space);
    // The checkout, which was there before the first reading, may be much of a low limit.
    const isLow = this.#limitMb < DEFAULT_DISK_MB;
    if (isLow || this.#use.bytes + this.#lostBytes > this.#allowedBytes) await this.#count(true);
    return this.#use.bytes > this.#allowedBytes ? reasonToStop(this.#use, space, this.#limitMb) : undefined;
  }

  /** Resolves once no count is under way. */
  async counted(): Promise<void> {
    await this.#counting;
  }

  #note(space: DiskSpace): void {
    this.#lostBytes += roomLost(this.#lastSpace, space);
    this.#firstSpace ??= space;
    this.#lastSpace = space;
  }

  async #count(opensShutFolders: boolean): Promise<void> {
    this.#lostBytes = 0;
    this.#countedAt = this.options.now();
    // A count that fails leaves the last one standing.
    this.#use = await this.options.countFiles(opensShutFolders).catch(() => this.#use);
  }
}

function roomLost(before: DiskSpace | undefined, after: DiskSpace): number {
  if (!before) return 0;
  const files = after.files > 0 ? Math.max(before.freeFiles - after.freeFiles, 0) : 0;
  return Math.max(before.freeBytes - after.freeBytes, 0) + files * MIN_FILE_BYTES;
}
