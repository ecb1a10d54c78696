// What model calls have cost, and what runs have reserved of the budgets that they share.
import type { MeteredCall } from '../domain/network/gateway';
import type { StoredRun } from '../domain/run/stored';
import type { SharedBudget } from '../domain/usage/allowance';
import { addUsage, monthOf, tokensOf } from '../domain/usage/budget';
import type { Db } from './database';

/** Adds calls to a run, its models, the runs above it and its project's month. The caller holds the tree's lock. */
export async function addCalls(
  tx: Db,
  run: StoredRun,
  calls: (MeteredCall & { at: string })[],
): Promise<void> {
  if (calls.length === 0) return;
  const { id, ancestorIds, projectId } = run;
  const usd = calls.reduce((sum, { costUsd }) => sum + (costUsd ?? 0), 0);

  await tx.run.update({
    where: { id },
    data: { usage: calls.map(({ usage }) => usage).reduce(addUsage, run.usage), costUsd: { increment: usd } },
  });
  await tx.run.updateMany({
    where: { id: { in: [id, ...ancestorIds] } },
    data: { totalCostUsd: { increment: usd } },
  });
  if (calls.some(({ costUsd }) => costUsd === null)) await markUnpriced(tx, run);

  for (const { at, model, usage, costUsd } of calls) {
    const tokens = tokensOf(usage);
    await tx.modelUsage.upsert({
      where: { runId_model: { runId: id, model } },
      create: { runId: id, model, usd: costUsd ?? 0, tokens },
      update: { usd: { increment: costUsd ?? 0 }, tokens: { increment: tokens } },
    });
    if (!costUsd) continue;
    const month = monthOf(at);
    await tx.spending.upsert({
      where: { projectId_month: { projectId, month } },
      create: { projectId, month, usd: costUsd },
      update: { usd: { increment: costUsd } },
    });
  }
}

/** Records that the run's cost is unknown, so that it is never shown as zero. The caller holds the tree's lock. */
export async function markUnpriced(tx: Db, { id, ancestorIds, costUsd }: StoredRun): Promise<void> {
  if (costUsd === null) return;
  await tx.run.update({ where: { id }, data: { costUsd: null } });
  await tx.run.updateMany({
    where: { id: { in: [id, ...ancestorIds] } },
    data: { unpricedRuns: { increment: 1 } },
  });
}

/** What the project's other running agents have reserved. With `treeId`, only the agents below that run. */
export async function selectReservations(
  db: Db,
  { id, projectId }: StoredRun,
  treeId?: string,
): Promise<Pick<SharedBudget, 'others' | 'reservedUsd'>> {
  const others = await db.run.findMany({
    where: {
      projectId,
      status: 'running',
      reservedUsd: { not: null },
      id: { not: id },
      ancestorIds: treeId ? { has: treeId } : undefined,
    },
    select: { reservedUsd: true, totalCostUsd: true },
  });
  const unspent = others.map(({ reservedUsd, totalCostUsd }) =>
    Math.max((reservedUsd ?? 0) - totalCostUsd, 0),
  );
  return { others: others.length, reservedUsd: unspent.reduce((sum, usd) => sum + usd, 0) };
}

export async function readTotalCost(db: Db, id: string): Promise<number> {
  return (await db.run.findUniqueOrThrow({ where: { id }, select: { totalCostUsd: true } })).totalCostUsd;
}

export async function setReservation(db: Db, id: string, reservedUsd: number | null): Promise<void> {
  await db.run.update({ where: { id }, data: { reservedUsd } });
}
