import type { Capacity, Engine as EngineView } from '../domain/engine/engine';
import { type Database, type Db, iso, lockName, withIsoTimes } from './database';
import { Prisma } from './generated/client';

/** An engine whose worker has been silent for longer is given no runs. */
export const ENGINE_SILENCE_SECONDS = 20;

/** Past this, its worker has missed a report, and it gets runs only if no other engine is in better shape. */
const ENGINE_LATE_SECONDS = 6;

/** A run that has been judged only publishes, and needs no engine for that. An index has just these runs. */
export const HOLDS_SLOT = Prisma.sql`status IN ('queued', 'running') AND engine IS NOT NULL AND pending_end IS NULL`;

type Engine = Pick<EngineView, 'name' | 'slots' | 'checks'>;

export async function reportEngine(db: Db, { name, slots, checks }: Engine): Promise<void> {
  // The database's clock, since machines disagree.
  await db.$executeRaw`
    INSERT INTO engines (name, slots, checks, seen_at) VALUES (${name}, ${slots}, ${JSON.stringify(checks)}::jsonb, now())
    ON CONFLICT (name) DO UPDATE SET slots = excluded.slots, checks = excluded.checks, seen_at = excluded.seen_at`;
}

export async function selectLiveEngines(db: Db): Promise<Engine[]> {
  return db.$queryRaw`
    SELECT name, slots, checks FROM engines
    WHERE seen_at > now() - make_interval(secs => ${ENGINE_SILENCE_SECONDS}) ORDER BY name`;
}

export async function selectEngines(db: Db): Promise<Omit<EngineView, 'workers'>[]> {
  const rows = await db.$queryRaw<(Omit<EngineView, 'workers' | 'seenAt'> & { seenAt: Date })[]>`
    SELECT name, slots, checks, seen_at AS "seenAt",
      (SELECT count(*)::int FROM runs WHERE engine = name AND ${HOLDS_SLOT}) AS "busySlots",
      CASE WHEN seen_at < now() - make_interval(secs => ${ENGINE_SILENCE_SECONDS}) THEN 'silent'
           WHEN checks @> '[{"name": "disk", "status": "failed"}]' THEN 'low_disk'
           WHEN checks @> '[{"status": "failed"}]' THEN 'unhealthy' ELSE 'ready' END AS state
    FROM engines ORDER BY name`;
  return rows.map(withIsoTimes);
}

/** A run that has waited, as for an answer, has been in the queue only since its last change of status. */
export async function readQueue(db: Db): Promise<Omit<Capacity, 'engines'>> {
  const [queue] = await db.$queryRaw<{ runs: number; since: Date | null }[]>`
    SELECT count(*)::int AS runs,
      min((SELECT at FROM events WHERE run_id = runs.id AND type = 'status' ORDER BY seq DESC LIMIT 1)) AS since
    FROM runs WHERE status = 'queued' AND executor = 'agentRun' AND engine IS NULL`;
  return { queuedRuns: queue?.runs ?? 0, oldestQueuedAt: iso(queue?.since ?? null) };
}

export async function deleteSilentEngine(db: Db, name: string): Promise<boolean> {
  const deleted = await db.$executeRaw`
    DELETE FROM engines WHERE name = ${name} AND seen_at < now() - make_interval(secs => ${ENGINE_SILENCE_SECONDS})`;
  return deleted > 0;
}

/** The unfinished runs of engines that have been removed, or silent for so long. */
export async function selectStrandedRuns(
  db: Db,
  seconds: number,
): Promise<{ id: string; engine: string; isRemoved: boolean }[]> {
  return db.$queryRaw`
    SELECT id, engine, name IS NULL AS "isRemoved" FROM runs LEFT JOIN engines ON name = engine
    WHERE ${HOLDS_SLOT} AND (name IS NULL OR seen_at < now() - make_interval(secs => ${seconds}))
    ORDER BY position`;
}

export async function hasReportedWithin(db: Db, name: string, milliseconds: number): Promise<boolean> {
  const rows = await db.$executeRaw`
    SELECT FROM engines WHERE name = ${name} AND seen_at > now() - make_interval(secs => ${milliseconds / 1000})`;
  return rows > 0;
}

export interface Slot {
  runId: string;
  engine: string;
}

/**
 * Gives the free slots to the first runs of the queue, and returns them. A slot is held by an
 * unfinished run that names the engine, so there is no release that a crash could skip.
 */
export async function assignSlots(db: Database): Promise<Slot[]> {
  return db.$queryRaw`
    SELECT id AS "runId", engine
    FROM assign_slots(make_interval(secs => ${ENGINE_LATE_SECONDS}), make_interval(secs => ${ENGINE_SILENCE_SECONDS}))`;
}

/** Also taken before changing many queued runs, which could otherwise deadlock with an assignment. */
export async function lockSlots(tx: Db): Promise<void> {
  await lockName(tx, 'slots');
}
