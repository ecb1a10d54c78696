import { Readable } from 'node:stream';
import { type ChangeSummary, NO_CHANGES } from '../domain/run/run';
import { type Chunks, findBlob, insertWithBlob, type OpenBlob } from './blobs';
import type { Db } from './database';

export interface Range {
  from: string;
  to: string;
}

export async function insertWork(db: Db, projectId: string, range: Range, pack: Chunks): Promise<void> {
  await insertWithBlob(db, 'work', { project_id: projectId, origin: range.from, commit: range.to }, pack);
}

/** Retention keeps it with the run, and removes it with the run, though no run need begin or end there. */
export async function holdCommit(db: Db, runId: string, commit: string): Promise<void> {
  await db.run.updateMany({
    where: { id: runId, NOT: { turnCommits: { has: commit } } },
    data: { turnCommits: { push: commit } },
  });
}

export async function readWork(db: Db, projectId: string, { from, to }: Range): Promise<Readable> {
  const pack = await findBlob(db, 'work', { project_id: projectId, origin: from, commit: to });
  if (!pack) throw new Error(`The commit ${to} is not stored`);
  return pack.stream;
}

export async function insertDiff(
  db: Db,
  projectId: string,
  { from, to }: Range,
  patch: Chunks,
  changes: ChangeSummary,
): Promise<void> {
  const row = { project_id: projectId, from_commit: from, to_commit: to, changes: JSON.stringify(changes) };
  await insertWithBlob(db, 'diffs', row, patch);
}

export function emptyPatch(): OpenBlob {
  return { stream: Readable.from([]), length: 0, firstPiece: Buffer.alloc(0) };
}

export async function readPatch(db: Db, projectId: string, { from, to }: Range): Promise<OpenBlob> {
  if (from === to) return emptyPatch();
  const patch = await findBlob(db, 'diffs', { project_id: projectId, from_commit: from, to_commit: to });
  if (!patch) throw new Error(`The diff from ${from} to ${to} is not stored`);
  return patch;
}

/** Null if that diff has not been made. */
export async function findChanges(db: Db, projectId: string, range: Range): Promise<ChangeSummary | null> {
  if (range.from === range.to) return NO_CHANGES;
  const diff = await db.diff.findUnique({ where: { projectId_from_to: { projectId, ...range } } });
  return diff && (diff.changes as ChangeSummary);
}
