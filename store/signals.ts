import type { Signal } from '../domain/run/run';
import type { StoredRun } from '../domain/run/stored';
import { deadlineOf } from '../domain/workflow/step';
import { type Db, json } from './database';

export async function insertSignal(db: Db, runId: string, name: string, body: unknown): Promise<Signal> {
  const { id, createdAt } = await db.signal.create({ data: { runId, name, body: json(body) } });
  return { id, runId, name, createdAt: createdAt.toISOString() };
}

export async function countUntakenSignals(db: Db, runId: string): Promise<number> {
  return db.signal.count({ where: { runId, takenByRunId: null } });
}

/** Takes the oldest such signal that an ancestor of the gate got before the deadline. Needs the tree's lock. */
export async function takeSignal(tx: Db, gate: StoredRun, name: string): Promise<{ body: unknown } | null> {
  const createdAt = { lte: deadlineOf(gate) };
  const where = { runId: { in: gate.ancestorIds }, name, takenByRunId: null, createdAt };
  const signal = await tx.signal.findFirst({ where, orderBy: { position: 'asc' } });
  return signal && tx.signal.update({ where: { id: signal.id }, data: { takenByRunId: gate.id } });
}
