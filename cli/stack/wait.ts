import { setTimeout as delay } from 'node:timers/promises';

const POLL_MS = 50;

/** Whether the condition came true in time. */
export async function eventually(
  condition: () => boolean | Promise<boolean>,
  seconds: number,
): Promise<boolean> {
  const deadline = Date.now() + seconds * 1000;
  while (!(await condition())) {
    if (Date.now() > deadline) return false;
    await delay(POLL_MS);
  }
  return true;
}
