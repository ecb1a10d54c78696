import type { ChangeSummary } from '../domain/run';
import { bytes, type Db } from './database';

export interface Work {
  commit: string;
  changes: ChangeSummary;
  /** Absent when the run changed nothing. */
  files?: { bundle: Buffer; patch: Buffer };
}

/** The first collection wins; a repeat finds the commit set and stores nothing. */
export async function insertWork(tx: Db, runId: string, { commit, changes, files }: Work): Promise<void> {
  const { count } = await tx.run.updateMany({
    where: { id: runId, commit: null },
    data: { commit, changes },
  });
  if (count > 0 && files) {
    await tx.work.createMany({ data: { runId, bundle: bytes(files.bundle), patch: bytes(files.patch) } });
  }
}

export async function readPatch(db: Db, runId: string): Promise<Buffer> {
  const work = await db.work.findUnique({ where: { runId }, select: { patch: true } });
  return Buffer.from(work?.patch ?? []);
}
