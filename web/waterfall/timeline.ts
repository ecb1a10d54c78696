// Maps time to a place on the axis. A place is a time in milliseconds, minus what is cut out of long (folded) waits before it.
import { DAY, HOUR, MINUTE, SECOND } from '../format';
import { lengthOf, type Span } from './spans';

/** A folded wait is drawn this long, as a share of all the time that is not spent waiting. */
const FOLDED_SHARE = 0.06;

const TICK_STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 28, 364].map((count) => count * DAY),
].sort((a, b) => a - b);

export class Timeline {
  readonly folds: Span[];
  readonly #foldedLength: number;

  constructor(
    readonly whole: Span,
    waitsToFold: Span[],
  ) {
    const busy = waitsToFold.reduce((rest, wait) => rest - lengthOf(wait), lengthOf(whole));
    this.#foldedLength = Math.max(busy * FOLDED_SHARE, 1);
    this.folds = waitsToFold.filter((wait) => lengthOf(wait) > this.#foldedLength);
  }

  placeOf(time: number): number {
    return this.folds.reduce((place, fold) => {
      const passed = Math.min(Math.max((time - fold.from) / lengthOf(fold), 0), 1);
      return place - passed * (lengthOf(fold) - this.#foldedLength);
    }, time - this.whole.from);
  }

  placesOf({ from, to }: Span): Span {
    return { from: this.placeOf(from), to: this.placeOf(to) };
  }

  /** Round times since the start, at least `gap` apart, between two places. */
  ticks(view: Span, gap: number): { place: number; elapsed: number }[] {
    const step = TICK_STEPS.find((each) => each >= gap) ?? gap;
    const ticks: { place: number; elapsed: number }[] = [];
    for (const [index, start] of [this.whole.from, ...this.folds.map(({ to }) => to)].entries()) {
      const leftOut = start - this.whole.from - this.placeOf(start);
      const from = Math.max(this.placeOf(start), view.from, (ticks.at(-1)?.place ?? -gap) + gap);
      const to = Math.min(this.placeOf(this.folds[index]?.from ?? Infinity), view.to);
      for (
        let elapsed = Math.ceil((from + leftOut) / step) * step;
        elapsed - leftOut <= to;
        elapsed += step
      ) {
        ticks.push({ place: elapsed - leftOut, elapsed });
      }
    }
    return ticks;
  }
}
