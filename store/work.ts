import { type ChangeSummary, NO_CHANGES } from '../domain/run';
import { bytes, type Db } from './database';

export interface Range {
  from: string;
  to: string;
}

export async function insertWork(
  db: Db,
  projectId: string,
  { from: origin, to: commit }: Range,
  pack: Buffer,
): Promise<void> {
  await db.work.createMany({ data: { projectId, origin, commit, pack: bytes(pack) }, skipDuplicates: true });
}

export async function readWork(
  db: Db,
  projectId: string,
  { from: origin, to: commit }: Range,
): Promise<Buffer> {
  const { pack } = await db.work.findUniqueOrThrow({
    where: { projectId_origin_commit: { projectId, origin, commit } },
  });
  return Buffer.from(pack);
}

export async function insertDiff(
  db: Db,
  projectId: string,
  range: Range,
  patch: Buffer,
  changes: ChangeSummary,
): Promise<void> {
  await db.diff.createMany({
    data: { projectId, ...range, patch: bytes(patch), changes },
    skipDuplicates: true,
  });
}

export async function readPatch(db: Db, projectId: string, range: Range): Promise<Buffer> {
  if (range.from === range.to) return Buffer.alloc(0);
  const { patch } = await db.diff.findUniqueOrThrow({
    where: { projectId_from_to: { projectId, ...range } },
  });
  return Buffer.from(patch);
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
