import type { Check } from '../domain/health';
import { type Database, type Db, lockName } from './database';

/** An engine whose worker has been silent for longer is given no runs. */
export const ENGINE_SILENCE_SECONDS = 20;

export interface Engine {
  name: string;
  slots: number;
  checks: Check[];
}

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

export async function hasReportedWithin(db: Db, name: string, milliseconds: number): Promise<boolean> {
  const rows = await db.$executeRaw`
    SELECT FROM engines WHERE name = ${name} AND seen_at > now() - make_interval(secs => ${milliseconds / 1000})`;
  return rows > 0;
}

/**
 * Gives the free slots to the oldest queued runs, and returns those runs. A slot is held by an unfinished
 * run that names the engine, so there is no release that a crash could skip.
 */
export async function assignSlots(db: Database): Promise<string[]> {
  return db.$transaction(async (tx) => {
    await lockSlots(tx);
    const assigned = await tx.$queryRaw<{ id: string }[]>`
      WITH free AS (
        SELECT name, row_number() OVER (ORDER BY slot, name) AS place
        FROM engines, generate_series(
          1 + (SELECT count(*) FROM runs WHERE engine = name AND status IN ('queued', 'running')), slots
        ) AS slot
        WHERE seen_at > now() - make_interval(secs => ${ENGINE_SILENCE_SECONDS})
      ), next AS (
        SELECT id, row_number() OVER (ORDER BY position) AS place
        FROM runs WHERE status = 'queued' AND engine IS NULL AND executor = 'agentRun'
        ORDER BY position LIMIT (SELECT count(*) FROM free)
      )
      UPDATE runs SET engine = free.name FROM next JOIN free USING (place)
      WHERE runs.id = next.id AND runs.status = 'queued'
      RETURNING runs.id`;
    return assigned.map((run) => run.id);
  });
}

/** Also taken before changing many queued runs, which could otherwise deadlock with an assignment. */
export async function lockSlots(tx: Db): Promise<void> {
  await lockName(tx, 'slots');
}
