import type { Worker } from '../domain/engine/engine';
import type { Db } from './database';
import { ENGINE_SILENCE_SECONDS } from './engines';

export interface WorkerReport extends Omit<Worker, 'startedAt'> {
  engine: string;
  dockerId: string | null;
}

export async function reportWorker(db: Db, worker: WorkerReport): Promise<void> {
  const { id, engine, host, version, dockerId } = worker;
  await db.$executeRaw`
    WITH gone AS (
      DELETE FROM workers WHERE id <> ${id}::uuid AND seen_at < now() - make_interval(secs => ${ENGINE_SILENCE_SECONDS})
    )
    INSERT INTO workers (id, engine, host, version, docker_id, seen_at)
    VALUES (${id}::uuid, ${engine}, ${host}, ${version}, ${dockerId}, now())
    ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at`;
}

/** An engine whose last worker has left gets no more runs. The next report gives it its slots back. */
export async function deleteWorker(db: Db, { id, engine }: WorkerReport): Promise<void> {
  await db.worker.deleteMany({ where: { id } });
  await db.$executeRaw`
    UPDATE engines SET slots = 0 WHERE name = ${engine} AND NOT EXISTS (SELECT FROM workers WHERE engine = name)`;
}

export async function selectLiveWorkers(db: Db): Promise<(WorkerReport & Worker)[]> {
  const rows = await db.$queryRaw<(WorkerReport & { startedAt: Date })[]>`
    SELECT id, engine, host, version, docker_id AS "dockerId", started_at AS "startedAt"
    FROM workers WHERE seen_at > now() - make_interval(secs => ${ENGINE_SILENCE_SECONDS}) ORDER BY started_at`;
  return rows.map((row) => ({ ...row, startedAt: row.startedAt.toISOString() }));
}
