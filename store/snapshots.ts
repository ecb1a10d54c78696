import type { Scope } from '../domain/common/shapes';
import { RunFault } from '../domain/run/failure';
import type { Snapshot } from '../domain/task/upload';
import { bytes, type Db } from './database';
import { readLarge, sql } from './large-values';

export interface SnapshotPack {
  commit: string;
  pack: Buffer;
}

export async function insertSnapshot(
  db: Db,
  { workspaceId }: Scope,
  projectId: string,
  { commit, pack }: SnapshotPack,
): Promise<Snapshot> {
  const { id, size, createdAt } = await db.snapshot.create({
    data: { workspaceId, projectId, commit, size: pack.length, pack: bytes(pack) },
    omit: { pack: true },
  });
  return { id, projectId, commit, size, createdAt: createdAt.toISOString() };
}

export async function projectHasSnapshot(db: Db, projectId: string, id: string): Promise<boolean> {
  return (await db.snapshot.count({ where: { id, projectId } })) > 0;
}

export async function readSnapshotPack(db: Db, { workspaceId }: Scope, id: string): Promise<SnapshotPack> {
  const snapshot = await db.snapshot.findUnique({ where: { id, workspaceId }, omit: { pack: true } });
  const pack = snapshot && (await readLarge(db, sql`SELECT pack FROM snapshots WHERE id = ${id}::uuid`));
  if (!snapshot || !pack) {
    const cause = 'The uploaded checkout was deleted with its run, or is older than RUNTREE_KEEP_WORK';
    throw new RunFault('checkout_failed', cause, 'Restart the task with --upload.');
  }
  return { commit: snapshot.commit, pack };
}
