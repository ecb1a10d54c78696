// Finds the runs whose workflows Temporal has terminated, deleted or lost.
import { randomInt } from 'node:crypto';
import { selectOpenIds, selectOpenRuns } from '../../store/open-runs';
import type { Services } from '../services';
import { reconcileAll, type Salvager } from './sweep';

/** A younger run may not be listed yet. */
const MIN_AGE_MS = 5000;

/** The pause grows with the number of runs, so that Temporal lists about 200 a second. */
const PAUSE_MS = { eachRun: 5, least: 5000, most: 60_000 };

/** Temporal's list of open workflows may be out of date, so it only says which runs to ask about. */
export function lostRunWatch(services: Services, salvager: Salvager): (signal: AbortSignal) => Promise<void> {
  const { db, temporal } = services;
  let dueAt = 0;

  return async (signal) => {
    if (performance.now() < dueAt) return;
    const ids = await selectOpenIds(db, new Date(Date.now() - MIN_AGE_MS));
    if (ids.length === 0) return;
    const listed = await temporal.listOpen();
    const { eachRun, least, most } = PAUSE_MS;
    dueAt = performance.now() + Math.min(least + ids.length * eachRun, most);

    // Temporal can keep the list in a database of its own, which then outlives the loss of the workflows.
    const sample = ids[randomInt(ids.length)] ?? '';
    const isListWrong = listed.has(sample) && (await temporal.stateOf(sample)) === 'missing';
    const suspects = isListWrong ? ids : ids.filter((id) => !listed.has(id));
    if (suspects.length > 0)
      await reconcileAll(services, await selectOpenRuns(db, suspects), salvager, signal);
  };
}
