import { limitFor } from '../../domain/batch/budget';
import { MONTHLY_BUDGET_OF, ORGANISATION_BUDGET_OF } from '../../domain/run/next-steps';
import type { StoredRun } from '../../domain/run/stored';
import { type Allowance, allowanceUnder, type SharedBudget } from '../../domain/usage/allowance';
import { formatUsd, monthOf } from '../../domain/usage/budget';
import { findBatchBudget, readCostBeforeMending, readSpender } from '../../store/batches';
import { loadGroupsAbove } from '../../store/children';
import { type Db, lockName } from '../../store/database';
import { readProject } from '../../store/projects';
import { loadRun } from '../../store/runs';
import {
  findBudgetedOrganisation,
  readOrganisationBudget,
  readTotalCost,
  selectReservations,
  setReservation,
} from '../../store/spending';
import type { Services } from '../services';

/** A workflow's budget or a batch's, which is frozen with it. */
export interface TreeBudget {
  runId: string;
  title: string;
  usd: number;
  /** For a batch: the visit of the item that the run works on. */
  visitId?: string;
  /** For an item: what its earlier visits have spent. */
  spentBeforeUsd?: number;
}

export async function treeBudgetsOver({ db }: Services, run: StoredRun): Promise<TreeBudget[]> {
  const groups = await loadGroupsAbove(db, run);
  const budgets = groups.flatMap(({ id: runId, title, spec }) => {
    const usd = spec.workflow && spec.node.used?.budget?.usd;
    return usd ? { runId, title, usd } : [];
  });
  const [first] = groups;
  return first?.spec.batchItem ? budgetsOverItem(db, first, budgets[0]) : budgets;
}

async function budgetsOverItem(
  db: Db,
  { id, rootRunId }: StoredRun,
  own?: TreeBudget,
): Promise<TreeBudget[]> {
  const batch = await findBatchBudget(db, rootRunId);
  return [
    ...(batch ? [{ ...batch, runId: rootRunId, visitId: id }] : []),
    ...(own ? [{ ...own, spentBeforeUsd: await readCostBeforeMending(db, id) }] : []),
  ];
}

/**
 * Works out what a run may spend of the budgets that it shares, and reserves it if that is more than it has.
 * Less is given back by `releaseAllowance`, once the gateway knows of it.
 */
export async function reserveAllowance(
  { db }: Services,
  runId: string,
  trees: TreeBudget[],
): Promise<{ allowance: Allowance | null; spentUsd: number; reservedUsd: number | null }> {
  return db.$transaction(async (tx) => {
    const run = await loadRun(tx, runId);
    const ofOrganisation = await lockOrganisationBudget(tx, run);
    await lockName(tx, `budgets:${run.projectId}`);
    const budgets = [...(await sharedBudgets(tx, run, trees)), ...ofOrganisation];
    const allowance = allowanceUnder(budgets, run.totalCostUsd);
    const reservedUsd = allowance ? Math.max(allowance.usd, run.reservedUsd ?? 0) : run.reservedUsd;
    if (reservedUsd !== run.reservedUsd) await setReservation(tx, runId, reservedUsd);
    return { allowance, spentUsd: run.totalCostUsd, reservedUsd };
  });
}

/** Gives back what the run has reserved beyond the allowance that the gateway holds. */
export async function releaseAllowance(
  { db }: Services,
  runId: string,
  granted: Allowance | null,
): Promise<void> {
  await setReservation(db, runId, granted?.usd ?? null);
}

/** Reservations are read before spending is, so a call that is metered in between counts twice and is never missed. */
async function sharedBudgets(tx: Db, run: StoredRun, trees: TreeBudget[]): Promise<SharedBudget[]> {
  const budgets: SharedBudget[] = [];
  for (const tree of trees) {
    const { runId, spentBeforeUsd = 0 } = tree;
    budgets.push({
      ...(await selectReservations(tx, run, { treeId: runId })),
      spentUsd: spentBeforeUsd + (await readTotalCost(tx, runId)),
      ...(await termsOf(tx, run, tree)),
    });
  }

  const reservations = await selectReservations(tx, run);
  const { name, monthlyBudgetUsd, spentThisMonthUsd } = await readProject(tx, run, run.projectId);
  if (monthlyBudgetUsd === null) return budgets;
  const month = {
    ...reservations,
    spentUsd: spentThisMonthUsd,
    limitUsd: monthlyBudgetUsd,
    owner: `${MONTHLY_BUDGET_OF} ${name}`,
    nextStep:
      "The work so far is kept. Raise the project's monthly budget or wait for the next month, then follow the run up.",
  };
  return [...budgets, month];
}

/** Only an organisation that has a budget makes the runs of its projects take turns. */
async function lockOrganisationBudget(tx: Db, run: StoredRun): Promise<SharedBudget[]> {
  const organisation = await findBudgetedOrganisation(tx, run);
  if (!organisation) return [];
  await lockName(tx, `budgets:${organisation.organisationId}`);
  const reservations = await selectReservations(tx, run, organisation);
  const month = monthOf(new Date().toISOString());
  const { monthlyBudgetUsd, spentUsd } = await readOrganisationBudget(tx, organisation, month);
  if (monthlyBudgetUsd === null) return [];
  return [
    {
      ...reservations,
      spentUsd,
      limitUsd: monthlyBudgetUsd,
      owner: `${ORGANISATION_BUDGET_OF} ${organisation.name}`,
      nextStep:
        "The work so far is kept. Have an owner raise the organisation's monthly budget or wait for the next month, then follow the run up.",
    },
  ];
}

async function termsOf(
  tx: Db,
  run: StoredRun,
  { title, usd, visitId, spentBeforeUsd }: TreeBudget,
): Promise<Pick<SharedBudget, 'limitUsd' | 'mayRise' | 'owner' | 'nextStep'>> {
  if (spentBeforeUsd !== undefined) {
    const nextStep = 'The work so far is kept. Tell the item to go on, or retry it with a larger budget.';
    return { limitUsd: usd, owner: `The item ${title}`, nextStep };
  }
  if (!visitId) {
    const nextStep =
      "The work so far is kept. Follow this run up, or raise the workflow's budget and run it again.";
    return { limitUsd: usd, owner: `The workflow ${title}`, nextStep };
  }
  const spender = await readSpender(tx, visitId);
  const isSentBack = spender.isSentBack || run.visit > 1;
  const limitUsd = limitFor(usd, { ...spender, isSentBack });
  return {
    limitUsd,
    mayRise: spender.isBehindTheFirst && !isSentBack,
    owner: limitUsd < usd ? `The batch, which keeps back a share of its ${formatUsd(usd)},` : 'The batch',
    nextStep: 'The work so far is kept. Tell the item to go on, or hand it over again with a larger budget.',
  };
}
