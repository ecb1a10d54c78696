import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { counted, messageOf } from '../../domain/common/text';
import {
  definitionOf,
  loadTriggers,
  reportProblem,
  setCursor,
  type StoredTrigger,
} from '../../store/triggers';
import type { Services } from '../services';
import { recordRefusal } from './receive';

const FULL_CHECK_MS = 15_000;

const Cursor = z.object({ missed: z.int(), dropped: z.int().default(0) }).catch({ missed: 0, dropped: 0 });

/** Makes Temporal's schedules match the triggers: at once when a trigger changes, and all of them now and then. */
export function scheduleAligner(services: Services): () => Promise<void> {
  const { db, temporal } = services;
  const aligned = new Map<string, unknown>();
  let checkedAt = 0;

  return async () => {
    if (Date.now() - checkedAt > FULL_CHECK_MS) {
      // Listed before Postgres is read, so that a schedule made meanwhile is not taken for an orphan.
      for (const id of [...aligned.keys(), ...(await temporal.schedules.triggerIds())]) aligned.set(id, null);
      checkedAt = Date.now();
    }
    const triggers = await loadTriggers(db, { kind: 'schedule' });
    for (const id of aligned.keys()) {
      if (triggers.some((trigger) => trigger.id === id)) continue;
      await temporal.schedules.remove(id);
      aligned.delete(id);
    }
    for (const trigger of triggers) {
      const wanted = [definitionOf(trigger), trigger.pausedAt];
      if (isDeepStrictEqual(aligned.get(trigger.id), wanted)) continue;
      if (await align(services, trigger)) aligned.set(trigger.id, wanted);
    }
  };
}

async function align(services: Services, trigger: StoredTrigger<'schedule'>): Promise<boolean> {
  const { db, temporal } = services;
  const result = await temporal.schedules.align(trigger).catch((error: unknown) => {
    return `Temporal has not taken this schedule yet: ${messageOf((error as Error).cause ?? error)}`;
  });
  await reportProblem(db, trigger.id, typeof result === 'string' ? result : null);
  if (typeof result === 'string') return false;

  const { createdAt, ...counts } = result;
  const logged = Cursor.parse(trigger.cursor);
  const reasons = {
    missed: `Temporal was down for longer than the catch-up window of ${trigger.catchUp}.`,
    dropped: 'A run was still active, and an earlier time was already waiting for it.',
  };
  for (const fate of ['missed', 'dropped'] as const) {
    if (counts[fate] <= logged[fate]) continue;
    await recordRefusal(services, trigger, {
      key: `${fate}:${createdAt}:${counts[fate]}`,
      summary: counted(counts[fate] - logged[fate], `${fate} time`),
      reason: reasons[fate],
    });
  }
  if (!isDeepStrictEqual(counts, logged)) await setCursor(db, trigger.id, counts);
  return true;
}
