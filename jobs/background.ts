// Slow work that a loop starts and does not wait for.
import type { Services } from '../operations/services';
import type { Step } from './repeat';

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
