import type { Services } from '../services';

/** Waits for a call to Temporal about something already recorded. If it fails, the sweep makes it again. */
export async function tellTemporal({ log }: Services, runId: string, call: Promise<void>): Promise<void> {
  await call.catch((error: unknown) =>
    log.warn({ runId, err: error }, 'Temporal did not answer; left to the sweep'),
  );
}
