import type { ReactNode } from 'react';
import { isUsedUp } from '../../domain/usage/budget';
import { type AnyUsage, budgetsIn, describeBudget } from '../../domain/usage/usage';
import { lengthOf } from './measures';

const monthFormat = new Intl.DateTimeFormat(undefined, { month: 'long', year: 'numeric', timeZone: 'UTC' });

export function Budgets(budgets: AnyUsage['budgets']): ReactNode {
  const all = budgetsIn(budgets);
  if (all.length === 0) return null;
  return (
    <section aria-label="Budgets" className="space-y-2 card px-4 py-3">
      <h2 className="font-semibold">Budgets in {monthFormat.format(new Date(budgets.month))}</h2>
      <ul className="grid gap-x-8 gap-y-3 md:grid-cols-2">
        {all.map((budget, index) => (
          <li key={index} className="flex flex-wrap justify-between gap-x-3">
            <span className="font-medium wrap-anywhere">{budget.name}</span>
            <span className="tabular-nums">{describeBudget(budget)}</span>
            <div aria-hidden className="mt-1 flex h-1.5 w-full overflow-hidden rounded-full bg-hover">
              <div
                className={isUsedUp(budget.spentUsd, budget.limitUsd) ? 'bg-bar-failed' : 'bg-bar-cost'}
                style={{ width: lengthOf(budget.spentUsd, budget.limitUsd) }}
              />
            </div>
          </li>
        ))}
      </ul>
      <p className="text-xs text-muted">
        A budget counts the calls made in its month, in UTC. Each limit is shown as it is set today.
      </p>
    </section>
  );
}
