/** For how long a repeated check has been running without a gap. A check that hangs is a gap too. */
export class UninterruptedTime {
  #since = 0;
  #lastAt = -Infinity;

  constructor(private readonly maxGapMs: number) {}

  /** Call it as each check ends. Returns the milliseconds since the last gap. */
  checkedAt(now: number): number {
    if (now - this.#lastAt > this.maxGapMs) this.#since = now;
    this.#lastAt = now;
    return now - this.#since;
  }
}
