import type { Db } from './database';

/** Returns the number of tries to save the run's work that have not ended, including this one. */
export async function beginSalvage(db: Db, runId: string): Promise<number> {
  const { tries } = await db.salvage.upsert({
    where: { runId },
    create: { runId, tries: 1 },
    update: { tries: { increment: 1 } },
  });
  return tries;
}

export async function endSalvage(db: Db, runId: string): Promise<void> {
  await db.salvage.deleteMany({ where: { runId } });
}
