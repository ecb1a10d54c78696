import { statfsSync } from 'node:fs';
import { awakeMs } from '../../domain/common/awake-time';
import { type DiskStop, spaceOf } from '../../domain/sandbox/disk-space';
import { DiskWatch } from '../../domain/sandbox/disk-watch';
import { WORK } from '../layout';
import { countDiskUse } from './disk-use';

const LOOK_EVERY_MS = 100;
const RECOUNT_MS = 2 * 60_000;

/** The disk limit that a sandbox's programs share. */
export class DiskLimit {
  readonly #watch: DiskWatch;
  #timer?: NodeJS.Timeout;

  constructor(limitMb: number | undefined) {
    this.#watch = new DiskWatch({ limitMb, recountMs: RECOUNT_MS, now: awakeMs, countFiles: countDiskUse });
    this.#look();
  }

  begin(onStop: (stop: DiskStop) => void): void {
    this.#timer = setInterval(() => {
      const stop = this.#look();
      if (stop) onStop(stop);
    }, LOOK_EVERY_MS);
  }

  /** A program may have passed the limit since the last look. A disk that is short no longer matters to it. */
  async end(): Promise<DiskStop | undefined> {
    clearInterval(this.#timer);
    await this.#watch.counted();
    this.#look();
    await this.#watch.counted();
    const stop = this.#look();
    await this.#watch.counted();
    return stop?.reason === 'disk_limit' ? stop : undefined;
  }

  #look(): DiskStop | undefined {
    return this.#watch.look(spaceOf(statfsSync(WORK)));
  }
}
