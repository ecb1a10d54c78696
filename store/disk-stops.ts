import type { DiskStop } from '../domain/sandbox/disk-space';
import type { SandboxFacts } from '../domain/sandbox/sandbox-facts';
import type { Db } from './database';

export async function recordDiskStop(db: Db, runId: string, stop: DiskStop): Promise<void> {
  const name: keyof SandboxFacts = 'stoppedForDisk';
  await db.sandboxFact.createMany({ data: { runId, name, value: { ...stop } }, skipDuplicates: true });
}
