import { DAY_MS, MINUTE_MS } from './duration';

/** A time zone's clock. A reading is given as the moment at which a clock in UTC would show the same. */
export class WallClock {
  readonly #offsets: Intl.DateTimeFormat;
  readonly #known = new Map<number, number>();

  /** Throws a RangeError for an unknown zone. */
  constructor(timeZone: string) {
    this.#offsets = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  }

  readingAt(moment: number): number {
    return moment + this.#offsetAt(moment);
  }

  /** None where the clock jumps over the reading, and two where it is set back over it. */
  momentsOf(reading: number): number[] {
    const offsets = new Set([reading - DAY_MS, reading + DAY_MS].map((near) => this.#offsetAt(near)));
    return [...offsets].map((offset) => reading - offset).filter((each) => this.readingAt(each) === reading);
  }

  /** When the reading would have come, had the clock not jumped. */
  missedMomentOf(reading: number): number {
    return reading - this.#offsetAt(reading - DAY_MS);
  }

  #offsetAt(moment: number): number {
    // Intl is slow, and clocks change only on the quarter hour.
    const quarter = moment - (moment % (15 * MINUTE_MS));
    const offset = this.#known.get(quarter) ?? offsetIn(this.#offsets.format(quarter));
    this.#known.set(quarter, offset);
    return offset;
  }
}

function offsetIn(text: string): number {
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(text) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
}

const WORDS = new Intl.DateTimeFormat('en-GB', { timeZone: 'UTC', dateStyle: 'full' });

/** Such as "Sunday 28 March 2027 at 02:30". */
export function describeReading(reading: number): string {
  const time = new Date(reading).toISOString().slice(11, 19).replace(/:00$/, '');
  return `${WORDS.format(reading).replace(',', '')} at ${time}`;
}

/** Of the machine or the browser that this runs on. */
export function localZone(): string {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}
