import type { Scope } from '../domain/common';
import type { Snapshot } from '../domain/upload';
import { bytes, type Db } from './database';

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
  const { commit, pack } = await db.snapshot.findUniqueOrThrow({ where: { id, workspaceId } });
  return { commit, pack: Buffer.from(pack) };
}
