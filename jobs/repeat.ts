import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '../domain/common/text';
import type { Services } from '../operations/services';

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

/** For slow work that a loop does not wait for. The function starts it, unless work with that id is still under way. */
export function backgroundStarter({ log }: Services): (id: string, work: () => Promise<void>) => void {
  const running = new Set<string>();
  return (id, work) => {
    if (running.has(id)) return;
    running.add(id);
    void work()
      .catch((err: unknown) => log.warn({ id, err }, 'Background work will be tried again'))
      .finally(() => running.delete(id));
  };
}

/** Keeps one `listen` running for each item. After an edit, the new one starts once the old one has ended. */
export function oneListenerEach<Item extends { id: string; revision: number | string }>(
  services: Services,
  load: (services: Services) => Promise<Item[]>,
  listen: (services: Services, item: Item, signal: AbortSignal) => Promise<void>,
): Step {
  const start = backgroundStarter(services);
  const stops = new Map<string, AbortController>();
  return async (signal) => {
    const items = new Map((await load(services)).map((item) => [`${item.id}:${item.revision}`, item]));
    for (const [key, stop] of stops) {
      if (items.has(key)) continue;
      stop.abort();
      stops.delete(key);
    }
    for (const [key, item] of items) {
      const stop = stops.get(key) ?? new AbortController();
      stops.set(key, stop);
      start(item.id, () => listen(services, item, AbortSignal.any([signal, stop.signal])));
    }
  };
}
