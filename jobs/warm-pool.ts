import { firstAskAfter, WarmPool } from '../activities/containers/warm-pool';
import type { WorkerContext } from '../activities/context';
import type { Presence } from './presence';
import { SECOND, type Step } from './repeat';

/** Starting a container takes much CPU, which the run that has just asked needs first. */
const AFTER_AN_ASK = 0.75 * SECOND;
const WHEN_IDLE = 5 * SECOND;

export function warmPoolKeeper(context: WorkerContext, presence: Presence): Step {
  const { slots, warmSandboxes } = context.settings;
  const pool = new WarmPool(context);
  let tendedAt = -Infinity;

  return async () => {
    const now = performance.now();
    const askedAt = firstAskAfter(tendedAt);
    if (now < (askedAt === undefined ? tendedAt + WHEN_IDLE : askedAt + AFTER_AN_ASK)) return;
    tendedAt = now;
    await pool.tend(presence.isShortOfDisk ? 0 : Math.min(warmSandboxes, slots));
  };
}
