// A shared budget is split into an allowance for each run, which the gateway can enforce while no worker is up.
import { formatUsd, isUsedUp } from './budget';

/** A workflow's budget or a project's monthly one, as one run sees it. */
export interface SharedBudget {
  /** Such as "The workflow nightly". */
  owner: string;
  nextStep: string;
  limitUsd: number;
  /** The limit is one that another run's end may lift. */
  mayRise?: boolean;
  spentUsd: number;
  /** The other agents that are at work under it, and how much of their allowances they have yet to spend. */
  others: number;
  reservedUsd: number;
}

export interface Allowance {
  /** What the run may spend in all. */
  usd: number;
  /** The allowance cannot grow. If it can, a run that has spent it waits for more. */
  final: boolean;
  /** What to tell the user if this ends the run. */
  cause: string;
  nextStep: string;
}

const TOLERATED_DRIFT = 0.25;

/** An equal share of what is left of the tightest budget, less what other runs have reserved. */
export function allowanceUnder(budgets: SharedBudget[], ownUsd: number): Allowance | null {
  const allowances = budgets.map(({ owner, nextStep, limitUsd, mayRise, spentUsd, others, reservedUsd }) => {
    const left = limitUsd - spentUsd;
    // A little is held back, so that a new run gets something even when the others' allowances have drifted.
    const share = others === 0 ? left : left / (others + 1) / (1 + TOLERATED_DRIFT);
    return {
      usd: ownUsd + Math.max(Math.min(share, left - reservedUsd), 0),
      final: !mayRise && (others === 0 || isUsedUp(spentUsd, limitUsd)),
      cause: `${owner} has reached its budget of ${formatUsd(limitUsd)}`,
      nextStep,
    };
  });
  return allowances.sort((a, b) => a.usd - b.usd || Number(b.final) - Number(a.final))[0] ?? null;
}

/** A run that has spent its allowance waits for more, and a new run waits for a part of one that holds all that is left. */
export function mayKeepARunWaiting(granted: Allowance | null, ownUsd: number): boolean {
  return granted !== null && (granted.final || isUsedUp(ownUsd, granted.usd));
}

/** Every call of every run moves the shares a little, which is not worth telling the gateway. */
export function isNearEnough(granted: Allowance | null, due: Allowance | null, ownUsd: number): boolean {
  if (!granted || !due) return granted === due;
  const tolerance = due.final ? 0 : TOLERATED_DRIFT * (due.usd - ownUsd);
  return granted.final === due.final && isUsedUp(tolerance, Math.abs(granted.usd - due.usd));
}
