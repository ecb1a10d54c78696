import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '../domain/common/text';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

const PAUSE_AFTER_ERROR = 2 * SECOND;

/** One pass of a loop. The signal aborts when the loop is to end. */
export type Step = (signal: AbortSignal) => Promise<void>;

/** `every` is the pause between two passes. */
export type Loops = Record<string, { every: number; step: Step }>;

/** Each loop repeats on its own, so that an outage that stalls one does not hold up the rest. */
export async function repeat(log: Logger, signal: AbortSignal, loops: Loops): Promise<void> {
  setMaxListeners(0, signal);
  const running = Object.entries(loops).map(async ([loop, { every, step }]) => {
    let lastError: string | undefined;
    while (!signal.aborted) {
      try {
        await step(signal);
        lastError = undefined;
      } catch (err) {
        if (messageOf(err) !== lastError) log.warn({ loop, err }, 'Background work will be tried again');
        lastError = messageOf(err);
      }
      const pause = lastError === undefined ? every : PAUSE_AFTER_ERROR;
      await delay(pause, undefined, { signal }).catch(() => undefined);
    }
  });
  await Promise.all(running);
}
