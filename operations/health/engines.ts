import { conflict, notFound } from '../../domain/common/refusal';
import type { Capacity } from '../../domain/engine/engine';
import { UninterruptedTime } from '../../domain/engine/uninterrupted-time';
import { type Caller, requireInstallAdmin } from '../../domain/people/session';
import { failure } from '../../domain/run/failure';
import {
  deleteSilentEngine,
  ENGINE_SILENCE_SECONDS,
  readQueue,
  selectEngines,
  selectStrandedRuns,
} from '../../store/engines';
import { selectLiveWorkers } from '../../store/workers';
import { finishRun } from '../runs/finish';
import type { Services } from '../services';

export async function readCapacity({ db }: Services): Promise<Capacity> {
  const [engines, workers, queue] = await Promise.all([
    selectEngines(db),
    selectLiveWorkers(db),
    readQueue(db),
  ]);
  const workersOf = (name: string): Capacity['engines'][number]['workers'] =>
    workers
      .filter(({ engine }) => engine === name)
      .map(({ id, host, version, startedAt }) => ({ id, host, version, startedAt }));
  return { engines: engines.map((engine) => ({ ...engine, workers: workersOf(engine.name) })), ...queue };
}

/** Says that an engine will not come back, so that its runs fail without the wait. */
export async function removeEngine({ db }: Services, caller: Caller, name: string): Promise<void> {
  requireInstallAdmin(caller);
  if (await deleteSilentEngine(db, name)) return;
  if (!(await selectEngines(db)).some((engine) => engine.name === name)) throw notFound('engine', name);
  throw conflict(
    `A worker of ${name} has reported in the last ${ENGINE_SILENCE_SECONDS} seconds. Stop it first.`,
  );
}

/**
 * Fails the runs of engines that are lost. An engine's silence counts only while this worker was watching: after
 * a night with everything switched off, the first worker to start must not give up on the other engines.
 */
export function lostEngineWatch(services: Services): () => Promise<void> {
  const { db, temporal, settings } = services;
  const watched = new UninterruptedTime(ENGINE_SILENCE_SECONDS * 1000);

  return async () => {
    const stranded = await selectStrandedRuns(db, settings.engineLostSeconds);
    const hasWaited = watched.checkedAt(Date.now()) >= settings.engineLostSeconds * 1000;

    for (const { id, engine } of stranded.filter(({ isRemoved }) => isRemoved || hasWaited)) {
      // Its workflow waits on a queue that nobody reads.
      await temporal.terminate(id, 'The engine is lost');
      await finishRun(services, id, {
        failure: failure('engine_lost', `The engine ${engine} is gone, with the run's container`),
      });
    }
  };
}
