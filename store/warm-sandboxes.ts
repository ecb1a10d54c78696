import type { Turn } from '../domain/run/turn';
import type { Db } from './database';

export interface WarmSandbox {
  name: string;
  engine: string;
  shape: string;
  isStarted: boolean;
  runId: string | null;
  turn: number | null;
  ageSeconds: number;
}

export async function insertWarmSandbox(
  db: Db,
  data: Pick<WarmSandbox, 'name' | 'engine' | 'shape'>,
): Promise<void> {
  await db.warmSandbox.create({ data });
}

export async function markWarmSandboxStarted(db: Db, name: string): Promise<void> {
  await db.warmSandbox.updateMany({ where: { name }, data: { isStarted: true } });
}

/** The name of the one that the turn has claimed, now or on an earlier try. A claim is never given back. */
export async function claimWarmSandbox(
  db: Db,
  { id, turn }: Turn,
  { engine, shape }: Pick<WarmSandbox, 'engine' | 'shape'>,
): Promise<string | undefined> {
  const [row] = await db.$queryRaw<{ name: string }[]>`
    WITH earlier AS (SELECT name FROM warm_sandboxes WHERE run_id = ${id}::uuid AND turn = ${turn}),
    taken AS (
      UPDATE warm_sandboxes SET run_id = ${id}::uuid, turn = ${turn}
      WHERE NOT EXISTS (SELECT FROM earlier) AND name = (
        SELECT name FROM warm_sandboxes
        WHERE engine = ${engine} AND shape = ${shape} AND is_started AND run_id IS NULL
        ORDER BY created_at LIMIT 1 FOR UPDATE SKIP LOCKED)
      RETURNING name)
    SELECT name FROM earlier UNION ALL SELECT name FROM taken`;
  return row?.name;
}

export async function findClaimedSandbox(db: Db, { id, turn }: Turn): Promise<string | undefined> {
  return (await db.warmSandbox.findFirst({ where: { runId: id, turn }, select: { name: true } }))?.name;
}

/** The turns that have claimed any of these. */
export async function selectClaims(db: Db, names: string[]): Promise<Turn[]> {
  return db.$queryRaw`
    SELECT run_id AS id, turn FROM warm_sandboxes WHERE name = ANY(${names}) AND run_id IS NOT NULL`;
}

/** An engine's, the oldest first, and those of `names`, which it may have made under an earlier name of its own. */
export async function selectWarmSandboxes(db: Db, engine: string, names: string[]): Promise<WarmSandbox[]> {
  return db.$queryRaw`
    SELECT name, engine, shape, is_started AS "isStarted", run_id AS "runId", turn,
      extract(epoch FROM now() - created_at)::float8 AS "ageSeconds"
    FROM warm_sandboxes WHERE engine = ${engine} OR name = ANY(${names}) ORDER BY created_at`;
}

/** False if a run has claimed it meanwhile. */
export async function deleteUnclaimedSandbox(db: Db, name: string): Promise<boolean> {
  return (await db.warmSandbox.deleteMany({ where: { name, runId: null } })).count > 0;
}

export async function deleteWarmSandbox(db: Db, name: string): Promise<void> {
  await db.warmSandbox.deleteMany({ where: { name } });
}
