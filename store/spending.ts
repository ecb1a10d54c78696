// What model calls have cost, and what runs have reserved of the budgets that they share.
import type { Scope } from '../domain/common/shapes';
import type { OrganisationScope } from '../domain/common/shared';
import type { MeteredCall } from '../domain/network/gateway';
import type { StoredRun } from '../domain/run/stored';
import type { SharedBudget } from '../domain/usage/allowance';
import { addUsage, monthOf, tokensOf } from '../domain/usage/budget';
import type { OrganisationBudget } from '../domain/usage/usage';
import type { Db } from './database';

/** Adds calls to a run, its models, the runs above it, and the month of its project and its organisation. The caller holds the tree's lock. */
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
    await tx.$executeRaw`
      INSERT INTO organisation_spending AS spent (organisation_id, month, spender_id, usd)
      SELECT organisation_id, ${month}, ${projectId}::uuid, ${costUsd}::float8 FROM workspaces WHERE id = ${run.workspaceId}::uuid
      ON CONFLICT (organisation_id, month, spender_id) DO UPDATE SET usd = spent.usd + excluded.usd`;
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

/** What the other running agents of the run's project have reserved, or those of a tree or an organisation. */
export async function selectReservations(
  db: Db,
  { id, projectId }: StoredRun,
  { treeId, organisationId }: { treeId?: string; organisationId?: string } = {},
): Promise<Pick<SharedBudget, 'others' | 'reservedUsd'>> {
  const others = await db.run.findMany({
    where: {
      ...(organisationId ? { project: { workspace: { organisationId } } } : { projectId }),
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

/** Undefined if the workspace's organisation has no budget. */
export async function findBudgetedOrganisation(
  db: Db,
  { workspaceId }: Scope,
): Promise<(OrganisationScope & { name: string }) | undefined> {
  const row = await db.organisation.findFirst({
    where: { workspaces: { some: { id: workspaceId } }, monthlyBudgetUsd: { not: null } },
    select: { id: true, name: true },
  });
  return row ? { organisationId: row.id, name: row.name } : undefined;
}

export async function readOrganisationBudget(
  db: Db,
  { organisationId }: OrganisationScope,
  month: string,
): Promise<OrganisationBudget> {
  const { monthlyBudgetUsd } = await db.organisation.findUniqueOrThrow({ where: { id: organisationId } });
  const { _sum } = await db.organisationSpending.aggregate({
    where: { organisationId, month },
    _sum: { usd: true },
  });
  return { month, monthlyBudgetUsd, spentUsd: _sum.usd ?? 0 };
}

export async function updateOrganisationBudget(
  db: Db,
  { organisationId }: OrganisationScope,
  monthlyBudgetUsd: number | null,
): Promise<void> {
  await db.organisation.update({ where: { id: organisationId }, data: { monthlyBudgetUsd } });
}
