/** How long someone has been watching without a break. A look that hangs is a break, as much as a pause between two. */
export class Vigil {
  #since = 0;
  #lastAt = -Infinity;

  constructor(private readonly maxGapMs: number) {}

  /** Call it as each look ends. */
  lookedAt(now: number): number {
    if (now - this.#lastAt > this.maxGapMs) this.#since = now;
    this.#lastAt = now;
    return now - this.#since;
  }
}
