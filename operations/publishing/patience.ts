import { setTimeout as delay } from 'node:timers/promises';
import { RunFault } from '../../domain/run/failure';
import { ForgeError } from '../../domain/forge/forge';

const PAUSES_SECONDS = [1, 4, 15];
export const MAX_RATE_LIMIT_SECONDS = 3600;

/** Waits out a remote's hiccup, or a forge's rate limit. `work` must be safe to repeat. */
export async function patiently<Result>(
  signal: AbortSignal,
  work: () => Promise<Result>,
  maxPauseSeconds = MAX_RATE_LIMIT_SECONDS,
): Promise<Result> {
  for (const pause of PAUSES_SECONDS) {
    try {
      return await work();
    } catch (error) {
      const asked = error instanceof ForgeError ? (error.retryAfterSeconds ?? 0) : 0;
      if (!isPassing(error) || asked > maxPauseSeconds) throw error;
      await delay(Math.max(pause, asked) * 1000, undefined, { signal });
    }
  }
  return work();
}

function isPassing(error: unknown): boolean {
  if (error instanceof ForgeError) return error.passing;
  return error instanceof RunFault && error.failure.code === 'repo_unreachable';
}
