// Ordinary engines have no quotas, so a sandbox's files have to be counted. That is slow, but asking a disk for its free
// space costs nothing. So they are counted only once the disk has lost so much room that a run may have to stop.
import {
  DEFAULT_DISK_MB,
  type DiskSpace,
  type DiskStop,
  type DiskUse,
  isShort,
  MIN_FILE_BYTES,
  reasonToStop,
  reserveOf,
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
  countFiles: () => Promise<DiskUse>;
}

export class DiskWatch {
  #use: DiskUse = { bytes: 0, largest: [] };
  /** The most that the sandbox can have grown by since its last count began. */
  #lostBytes = 0;
  #countedAt: number;
  #counting?: Promise<void>;
  #space?: DiskSpace;

  constructor(private readonly options: DiskWatchOptions) {
    this.#countedAt = options.now();
  }

  /** Takes a reading of the disk. It does not wait for a count, since a fast writer could fill the disk meanwhile. */
  look(space: DiskSpace): DiskStop | undefined {
    const { limitMb = DEFAULT_DISK_MB, marginMb = 0, recountMs, now } = this.options;
    const before = this.#space ?? space;
    this.#space = space;
    this.#lostBytes +=
      Math.max(before.freeBytes - space.freeBytes, 0) +
      Math.max(before.freeFiles - space.freeFiles, 0) * (space.files > 0 ? MIN_FILE_BYTES : 0);

    const stop = reasonToStop(this.#use, space, limitMb);
    const allowedBytes = (limitMb + marginMb) * MB;
    if (stop && (this.#use.bytes > allowedBytes || isShort(space, 1 / 2))) return stop;

    const step = Math.min(
      Math.max(allowedBytes - this.#use.bytes, allowedBytes * MIN_STEP_SHARE),
      isShort(space) ? reserveOf(space).bytes / 4 : Infinity,
    );
    if (this.#lostBytes > step || now() - this.#countedAt > recountMs) {
      this.#counting ??= this.#count().finally(() => (this.#counting = undefined));
    }
    return undefined;
  }

  /** Resolves once no count is under way. */
  async counted(): Promise<void> {
    await this.#counting;
  }

  async #count(): Promise<void> {
    this.#lostBytes = 0;
    this.#countedAt = this.options.now();
    // A count that fails leaves the last one standing.
    this.#use = await this.options.countFiles().catch(() => this.#use);
  }
}
