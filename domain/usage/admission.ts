// Whether a run's budgets let it make one more model call.
import type { Allowance } from './allowance';
import { type Budget, formatUsd, isUsedUp } from './budget';
import type { Halt } from '../network/gateway';

export interface BudgetState {
  budget: Budget;
  allowance: Allowance | null;
  spent: { usd: number; tokens: number };
}

/** Undefined admits the call. A halt that is not `final` may be lifted by a larger allowance. */
export function checkBudgets(
  call: { model: string; priced: boolean; isPricedByOwner?: boolean },
  { budget, allowance, spent }: BudgetState,
): (Halt & { final: boolean }) | undefined {
  const exceeded = { code: 'budget_exceeded', final: true } as const;
  if (budget.usd && isUsedUp(spent.usd, budget.usd)) {
    return { ...exceeded, cause: `The run has reached its budget of ${formatUsd(budget.usd)}` };
  }
  if (budget.tokens && spent.tokens >= budget.tokens) {
    return { ...exceeded, cause: `The run has reached its budget of ${budget.tokens} tokens` };
  }
  // Any member can give a run a budget in tokens, so where an owner sets the prices that stands in only for the run's own.
  if (!call.priced && call.isPricedByOwner && (allowance || (budget.usd && !budget.tokens))) {
    return {
      code: 'secret_limited',
      cause: `The model ${call.model} has no price that an owner has set, so a budget in dollars cannot stop it`,
      nextStep: 'Choose another model, or have an owner price it in a shared profile that names the key.',
      final: true,
    };
  }
  if (!call.priced && (budget.usd ?? allowance) && !budget.tokens) {
    const cause = `The model ${call.model} has no known price, so a budget in dollars cannot stop it`;
    return { code: 'model_unpriced', cause, final: true };
  }
  if (!allowance || !isUsedUp(spent.usd, allowance.usd)) return undefined;

  const { final, cause, nextStep } = allowance;
  const unanswered = 'The run has spent its share of a budget, and no worker was there to give it more';
  return final ? { ...exceeded, cause, nextStep } : { ...exceeded, cause: unanswered, final };
}
