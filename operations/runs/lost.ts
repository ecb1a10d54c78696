// Finds the runs whose workflows Temporal has terminated, deleted or lost.
import { selectOpenIds, selectOpenRuns } from '../../store/open-runs';
import type { Services } from '../services';
import { reconcileAll, type Salvager } from './sweep';

/** A younger run may not be listed yet. */
const MIN_AGE_MS = 5000;

/** The pause grows with the number of runs, so that Temporal lists about 200 a second. */
const PAUSE_MS = { eachRun: 5, least: 5000, most: 60_000 };

/** In each pass so many runs, taken in turn, are asked about although they are listed. */
export const SAMPLE_SIZE = 20;

/** Temporal's list of open workflows may be out of date, so it only says which runs to ask about. */
export function lostRunWatch(services: Services, salvager: Salvager): (signal: AbortSignal) => Promise<void> {
  const { db } = services;
  let dueAt = 0;
  let sampledUpTo = 0;

  return async (signal) => {
    if (performance.now() < dueAt) return;
    const ids = await selectOpenIds(db, new Date(Date.now() - MIN_AGE_MS));
    if (ids.length === 0) return;
    const { eachRun, least, most } = PAUSE_MS;
    dueAt = performance.now() + Math.min(least + ids.length * eachRun, most);

    const from = sampledUpTo < ids.length ? sampledUpTo : 0;
    sampledUpTo = from + SAMPLE_SIZE;
    const listed = await listIfReliable(services, ids.slice(from, sampledUpTo));
    const suspects = ids.filter((id) => !listed?.has(id));
    if (suspects.length === 0) return;
    await reconcileAll(services, await selectOpenRuns(db, suspects), salvager, signal);
  };
}

/** Temporal can keep the list in a database of its own, which may be down or behind, or outlive the workflows. */
async function listIfReliable(
  { db, temporal, log }: Services,
  sample: string[],
): Promise<Set<string> | undefined> {
  const listed = await temporal.listOpen().catch(async (err: unknown) => {
    if (!(await temporal.answers())) throw err;
    log.warn({ err }, 'Temporal did not list its workflows, so it is asked about each');
    return undefined;
  });
  const checked = sample.filter((id) => listed?.has(id));
  const states = await Promise.all(checked.map((id) => temporal.stateOf(id).catch(() => 'unknown')));
  const notOpen = checked.filter((_, index) => states[index] !== 'open');
  // A run that has just finished may be listed for a moment longer.
  const isWrong = notOpen.length > 0 && (await selectOpenRuns(db, notOpen)).length > 0;
  return isWrong ? undefined : listed;
}
