import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '../domain/common/text';

const PAUSE_MS = 2000;

/** What a worker does unasked, by name. Every worker has every duty, so each must be safe to repeat. */
export type Duties = Record<string, () => Promise<void>>;

/** Each duty repeats on its own, so that an outage that stalls one does not hold up the rest. */
export async function repeatUntil(log: Logger, signal: AbortSignal, duties: Duties): Promise<void> {
  const repeat = async ([name, duty]: [string, () => Promise<void>]): Promise<void> => {
    let lastError: string | undefined;
    while (!signal.aborted) {
      lastError = await duty().then(
        () => undefined,
        (error: unknown) => {
          if (messageOf(error) !== lastError) {
            log.warn({ duty: name, err: error }, 'The sweep will try again');
          }
          return messageOf(error);
        },
      );
      await delay(PAUSE_MS, undefined, { signal }).catch(() => undefined);
    }
  };
  await Promise.all(Object.entries(duties).map(repeat));
}

/** For the slow parts of a duty, which then goes on with the other runs. A run has one job at a time. */
export function backgroundJobs(log: Logger): (runId: string, job: () => Promise<void>) => void {
  const busy = new Set<string>();
  return (runId, job) => {
    if (busy.has(runId)) return;
    busy.add(runId);
    void job()
      .catch((error: unknown) => log.warn({ runId, err: error }, 'The sweep will try this run again'))
      .finally(() => busy.delete(runId));
  };
}
