import { statfsSync } from 'node:fs';
import { awakeMs } from '../../domain/common/awake-time';
import { DEFAULT_DISK_MB, type DiskSpace, type DiskStop, spaceOf } from '../../domain/sandbox/disk-space';
import { DiskWatch } from '../../domain/sandbox/disk-watch';
import { WORK } from '../layout';
import { countDiskUse } from './disk-use';

const LOOK_EVERY_MS = 100;
const MIN_RECOUNT_MS = 1000;
const MAX_RECOUNT_MS = 2 * 60_000;

/** The disk limit that a sandbox's programs share. */
export class DiskLimit {
  readonly #watch: DiskWatch;
  #timer?: NodeJS.Timeout;

  constructor(limitMb = DEFAULT_DISK_MB) {
    // A lower limit holds fewer files, so they can be counted more often.
    const recountMs = Math.max(MAX_RECOUNT_MS * Math.min(limitMb / DEFAULT_DISK_MB, 1), MIN_RECOUNT_MS);
    this.#watch = new DiskWatch({ limitMb, recountMs, now: awakeMs, countFiles: countDiskUse });
    this.#watch.look(readSpace());
  }

  begin(onStop: (stop: DiskStop) => void): void {
    this.#timer = setInterval(() => {
      const stop = this.#watch.look(readSpace());
      if (stop) onStop(stop);
    }, LOOK_EVERY_MS);
  }

  async end(): Promise<void> {
    clearInterval(this.#timer);
    await this.#watch.counted();
  }

  /** A program that has ended may have passed the limit since the last look. */
  checkLeftFiles(): Promise<DiskStop | undefined> {
    return this.#watch.lookAtEnd(readSpace());
  }
}

function readSpace(): DiskSpace {
  return spaceOf(statfsSync(WORK));
}
