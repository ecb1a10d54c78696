// The clock for time limits. It stands still while the machine sleeps or the process is frozen.

const TICK_MS = 250;
/** No system clock leaves out a freeze, but it shows as a longer gap between two ticks. */
const MAX_GAP_MS = 1000;

let countedMs = 0;
let tickedAt: number | undefined;

/** How long this process has been awake since the first call. */
export function awakeMs(): number {
  const now = performance.now();
  if (tickedAt === undefined) setInterval(awakeMs, TICK_MS).unref();
  const gapMs = now - (tickedAt ?? now);
  tickedAt = now;
  countedMs += gapMs > MAX_GAP_MS ? TICK_MS : gapMs;
  return countedMs;
}

/** A `setTimeout` on that clock. It does not keep the process alive. */
export class AwakeTimer {
  #dueAt: number;
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly ms: number,
    private readonly onDue: () => void,
  ) {
    this.#dueAt = awakeMs() + ms;
    this.#wait(ms);
  }

  /** Starts the count again. */
  refresh(): void {
    this.#dueAt = awakeMs() + this.ms;
  }

  clear(): void {
    clearTimeout(this.#timer);
  }

  #wait(ms: number): void {
    this.#timer = setTimeout(
      () => {
        const leftMs = this.#dueAt - awakeMs();
        if (leftMs > 0) this.#wait(leftMs);
        else this.onDue();
      },
      Math.max(ms, 0),
    ).unref();
  }
}

/** An `AbortSignal.timeout` on that clock. */
export function awakeTimeout(ms: number): AbortSignal {
  const controller = new AbortController();
  new AwakeTimer(ms, () =>
    controller.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError')),
  );
  return controller.signal;
}
