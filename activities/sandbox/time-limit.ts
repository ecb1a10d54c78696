import { setTimeout as delay } from 'node:timers/promises';
import { awakeMs } from '../../domain/common/awake-time';
import { inspect } from '../containers/engine';
import type Docker from 'dockerode';

// The runner enforces a run's time limit, but an agent can stop the runner. Then the worker does.
const MARGIN_MS = 10_000;

const LOOK_EVERY_MS = 5000;

/**
 * Aborts its signal once this worker has seen the container run for longer than the limit. The container's age
 * would not do: it includes the time in which the machine slept or the container was paused.
 */
export function watchTimeLimit(
  container: Docker.Container,
  seconds: number,
): { overdue: AbortSignal } & Disposable {
  const overdue = new AbortController();
  const ended = new AbortController();

  const watch = async (): Promise<void> => {
    for (let leftMs = seconds * 1000 + MARGIN_MS; leftMs > 0;) {
      const began = awakeMs();
      await delay(Math.min(leftMs, LOOK_EVERY_MS), undefined, { signal: ended.signal });
      const waitedMs = awakeMs() - began;
      const state = (await inspect(container).catch(() => undefined))?.State;
      if (state?.Running && !state.Paused) leftMs -= waitedMs;
    }
    overdue.abort();
  };
  watch().catch(() => undefined);
  return { overdue: overdue.signal, [Symbol.dispose]: () => ended.abort() };
}
