import { type ChangeSummary, NO_CHANGES } from '../domain/run/run';
import type { Database, Db } from './database';
import { readLarge, sql, writeLarge } from './large-values';

export interface Range {
  from: string;
  to: string;
}

export async function insertWork(
  db: Database,
  projectId: string,
  { from, to }: Range,
  pack: Buffer,
): Promise<void> {
  await writeLarge(
    db,
    pack,
    (value) => sql`
      INSERT INTO work (project_id, origin, commit, pack)
      VALUES (${projectId}::uuid, ${from}, ${to}, ${value}) ON CONFLICT DO NOTHING`,
  );
}

export async function readWork(db: Db, projectId: string, { from, to }: Range): Promise<Buffer> {
  const pack = await readLarge(
    db,
    sql`SELECT pack FROM work WHERE project_id = ${projectId}::uuid AND origin = ${from} AND commit = ${to}`,
  );
  if (!pack) throw new Error(`The commit ${to} is not stored`);
  return pack;
}

export async function insertDiff(
  db: Database,
  projectId: string,
  { from, to }: Range,
  patch: Buffer,
  changes: ChangeSummary,
): Promise<void> {
  await writeLarge(
    db,
    patch,
    (value) => sql`
      INSERT INTO diffs (project_id, from_commit, to_commit, patch, changes)
      VALUES (${projectId}::uuid, ${from}, ${to}, ${value}, ${JSON.stringify(changes)}::jsonb) ON CONFLICT DO NOTHING`,
  );
}

export async function readPatch(db: Db, projectId: string, { from, to }: Range): Promise<Buffer> {
  if (from === to) return Buffer.alloc(0);
  const patch = await readLarge(
    db,
    sql`SELECT patch FROM diffs WHERE project_id = ${projectId}::uuid AND from_commit = ${from} AND to_commit = ${to}`,
  );
  if (!patch) throw new Error(`The diff from ${from} to ${to} is not stored`);
  return patch;
}

/** Null if that diff has not been made. */
export async function findChanges(db: Db, projectId: string, range: Range): Promise<ChangeSummary | null> {
  if (range.from === range.to) return NO_CHANGES;
  const diff = await db.diff.findUnique({
    where: { projectId_from_to: { projectId, ...range } },
    select: { changes: true },
  });
  return diff && (diff.changes as ChangeSummary);
}
