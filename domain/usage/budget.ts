import { z } from 'zod';

export const Usd = z.number().positive().max(1e9);

export const Budget = z
  .strictObject({
    usd: Usd.optional(),
    tokens: z.int().positive().optional().describe('In and out together'),
  })
  .meta({ id: 'Budget' });
export type Budget = z.infer<typeof Budget>;

/** A cap that a change leaves out stays, so that none is lifted by mistake. `{}` lifts them all. */
export function changedBudget(budget: Budget, change: Budget = budget): Budget {
  return Object.keys(change).length > 0 ? { ...budget, ...change } : {};
}

const perMillion = z.number().min(0).max(1e6);

export const Price = z
  .strictObject({
    input: perMillion,
    output: perMillion,
    cacheRead: perMillion.optional().describe('Default: as input'),
    cacheWrite: perMillion.optional().describe('Default: as input'),
  })
  .describe('Dollars for a million tokens')
  .meta({ id: 'Price' });
export type Price = z.infer<typeof Price>;

export const Usage = z
  .object({
    calls: z.int(),
    inputTokens: z.int().describe('With the cached ones'),
    cachedTokens: z.int(),
    outputTokens: z.int().describe('With those spent on reasoning'),
  })
  .meta({ id: 'Usage' });
export type Usage = z.infer<typeof Usage>;

export const NO_USAGE: Usage = { calls: 0, inputTokens: 0, cachedTokens: 0, outputTokens: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    calls: a.calls + b.calls,
    inputTokens: a.inputTokens + b.inputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    outputTokens: a.outputTokens + b.outputTokens,
  };
}

export function tokensOf({ inputTokens, outputTokens }: Usage): number {
  return inputTokens + outputTokens;
}

export function describeTokens({ inputTokens, cachedTokens, outputTokens }: Omit<Usage, 'calls'>): string {
  return `${inputTokens} tokens in${cachedTokens > 0 ? ` (${cachedTokens} cached)` : ''}, ${outputTokens} out`;
}

export function formatUsd(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

/** Sums of prices carry rounding errors. */
const NEGLIGIBLE_USD = 1e-9;

export function isUsedUp(spentUsd: number, limitUsd: number): boolean {
  return spentUsd > limitUsd - NEGLIGIBLE_USD;
}

/** Such as 2027-01, of an ISO time in UTC. */
export function monthOf(timestamp: string): string {
  return timestamp.slice(0, 'YYYY-MM'.length);
}
