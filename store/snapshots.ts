import { randomUUID } from 'node:crypto';
import type { Scope } from '../domain/common/shapes';
import { RunFault } from '../domain/run/failure';
import type { Snapshot } from '../domain/task/upload';
import { type Chunks, findBlob, insertWithBlob } from './blobs';
import type { Db } from './database';

export interface SnapshotPack {
  commit: string;
  pack: Chunks;
}

export async function insertSnapshot(
  db: Db,
  { workspaceId }: Scope,
  projectId: string,
  { commit, pack }: SnapshotPack,
): Promise<Snapshot> {
  const [id, createdAt] = [randomUUID(), new Date().toISOString()];
  const row = { id, workspace_id: workspaceId, project_id: projectId, commit, created_at: createdAt };
  const size = await insertWithBlob(db, 'snapshots', (size) => ({ ...row, size }), pack);
  return { id, projectId, commit, size, createdAt };
}

export async function projectHasSnapshot(db: Db, projectId: string, id: string): Promise<boolean> {
  return (await db.snapshot.count({ where: { id, projectId } })) > 0;
}

export async function readSnapshotPack(db: Db, { workspaceId }: Scope, id: string): Promise<SnapshotPack> {
  const snapshot = await findBlob<{ commit: string }>(db, 'snapshots', { id, workspace_id: workspaceId });
  if (!snapshot) {
    const cause = 'The uploaded checkout was deleted with its run, or is older than RUNTREE_KEEP_WORK';
    throw new RunFault('checkout_failed', cause, 'Restart the task with --upload.');
  }
  return { commit: snapshot.commit, pack: snapshot.stream };
}
