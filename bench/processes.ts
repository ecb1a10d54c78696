// What the machine and its processes spend.
import { cpus } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';

const IDLE_WINDOW_MS = 200;
const IDLE_SHARE = 0.8;
/** A machine that is busy with something else is measured as it is. */
const MAX_WINDOWS = 15;

export async function untilCpuIsIdle(): Promise<void> {
  const idleMs = (): number => cpus().reduce((sum, { times }) => sum + times.idle, 0) / cpus().length;
  for (let window = 0; window < MAX_WINDOWS; window++) {
    const before = idleMs();
    await delay(IDLE_WINDOW_MS);
    if (idleMs() - before >= IDLE_SHARE * IDLE_WINDOW_MS) return;
  }
}
