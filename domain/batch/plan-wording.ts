// A dry run in words, for the CLI and the web UI.
import { describeReading, WallClock } from '../common/wall-clock';
import { formatUsd } from '../usage/budget';
import type { BatchPlan } from './request';

const LANDS = { pull_request: 'as one pull request', merge: 'merged into the base branch' };

/** By label. A time is on the clock of that zone. */
export function planInWords(plan: BatchPlan, timezone: string): Record<string, string> {
  const { verify, require, budgetUsd, readyBy, land, approvers, concurrency } = plan;
  const time = readyBy && Math.floor(Date.parse(readyBy) / 60_000) * 60_000;
  return {
    Verifies: Object.entries(verify)
      .map(([name, command]) => `${name}: ${command.trim()}`)
      .join('\n'),
    ...(require.length > 0 && { Requires: require.join(', ') }),
    Budget:
      budgetUsd === null ? 'none for the batch as a whole' : `${formatUsd(budgetUsd)} for all items together`,
    ...(concurrency && { 'At once': String(concurrency) }),
    Asks: time
      ? `when all is done, and by ${describeReading(new WallClock(timezone).readingAt(time))} (${timezone})`
      : 'when all is done',
    ...(approvers && { Approvers: approvers.join(', ') }),
    Lands: `${LANDS[land]}, once approved`,
  };
}

export function describeAgent({ overrides: { agent, model, budget } }: BatchPlan['items'][number]): string {
  return [agent, model, budget?.usd && formatUsd(budget.usd), budget?.tokens && `${budget.tokens} tokens`]
    .filter(Boolean)
    .join(', ');
}
