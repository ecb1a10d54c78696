// What users see and change of the queue.
import { conflict } from '../../domain/common/refusal';
import type { Actor, Scope } from '../../domain/common/shapes';
import { whyNoEngineTakesRuns } from '../../domain/engine/engine';
import type { PriorityChange, QueuePlace } from '../../domain/run/queue';
import type { Run } from '../../domain/run/run';
import type { Db } from '../../store/database';
import { lockSlots, selectEngines } from '../../store/engines';
import { appendNext } from '../../store/events';
import { selectPlaces, setPriority } from '../../store/queue';
import { lockRun, readRun } from '../../store/runs';
import type { Services } from '../services';

/** By id, for those that wait for a slot. It is not stored, since every start and end of a run changes it. */
export async function readPlaces(db: Db, scope: Scope, ids: string[]): Promise<Map<string, QueuePlace>> {
  const places = ids.length > 0 ? await selectPlaces(db, scope, ids) : [];
  const reason = places.length > 0 ? whyNoEngineTakesRuns(await selectEngines(db)) : null;
  return new Map(places.map(({ id, place }) => [id, { place, reason }]));
}

export async function addPlaces(db: Db, scope: Scope, runs: Run[]): Promise<void> {
  const mayWait = runs.filter(({ status, engine }) => ['queued', 'running'].includes(status) && !engine);
  const places = await readPlaces(
    db,
    scope,
    mayWait.map(({ id }) => id),
  );
  for (const run of mayWait) run.queue = places.get(run.id) ?? null;
}

/** It also holds for the runs below it, and for those that it has yet to start. */
export async function changePriority(
  { db }: Services,
  actor: Actor,
  runId: string,
  { priority }: PriorityChange,
): Promise<Run> {
  await readRun(db, actor, runId);
  await db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    if (run.finishedAt) throw conflict(`The run has already ended as ${run.status}, so it needs no slot.`);
    await lockSlots(tx);
    await setPriority(tx, run, priority);
    if (priority === run.priority) return;
    const text = `${actor.name} set the priority to ${priority}`;
    await appendNext(tx, runId, { type: 'notice', text });
  });
  const run = await readRun(db, actor, runId);
  await addPlaces(db, actor, [run]);
  return run;
}
