import type { SandboxFacts } from '../domain/sandbox/sandbox-facts';
import type { Db } from './database';

/** True for the first worker that asks, and never again. */
export async function claimTerminal(db: Db, runId: string): Promise<boolean> {
  const name: keyof SandboxFacts = 'hasTerminal';
  const { count } = await db.sandboxFact.createMany({
    data: { runId, name, value: true },
    skipDuplicates: true,
  });
  return count > 0;
}
