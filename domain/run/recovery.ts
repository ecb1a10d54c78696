// What follows a run that met a rate limit, an exhausted quota or an outage, as its profile has it.
import { switchProfile, unhonouredSetting } from '../agent/choice';
import { type Budget, tokensOf } from '../usage/budget';
import type { OnLimit, Profile } from '../agent/profile';
import type { Recovery, Run } from './run';
import type { SandboxSpec } from './spec';

export type LimitedRun = Pick<Run, 'input' | 'commit' | 'usage' | 'totalCostUsd'> & { spec: SandboxSpec };

export type RecoveryPlan =
  { spec: SandboxSpec; recovery: Recovery; announcement: string } | { whyNot: string };

/** `fallback` is the profile that the run's own names, as it stands now. */
export function planRecovery(
  run: LimitedRun,
  onLimit: OnLimit,
  { retryAt, fallback, now }: { retryAt?: string; fallback: Profile | null; now: number },
): RecoveryPlan {
  const { profile, merge, readOnly } = run.spec;
  const budget = budgetLeft(run);
  if (!budget) return { whyNot: 'Its budget is spent, so no attempt follows.' };

  const { waits = 0, triedProfileIds = [] } = run.input.recovery ?? {};
  // A half-resolved merge is begun again.
  const commit = merge || readOnly ? null : run.commit;

  if (onLimit.action === 'wait') {
    const named = retryAt ? Date.parse(retryAt) : 0;
    // A provider may ask for a few seconds when its limit lasts all day, so only the first wait uses its time.
    const until = named && waits === 0 ? named : Math.max(named, now + onLimit.seconds * 1000);
    const notBefore = new Date(until).toISOString();
    if (waits >= onLimit.attempts) {
      return { whyNot: 'It has waited as often as its profile allows. Follow it up later.' };
    }
    if (named > now + onLimit.maxSeconds * 1000) {
      return {
        whyNot: `The limit lasts until ${notBefore}, longer than its profile waits. Follow it up then.`,
      };
    }
    return {
      spec: { ...run.spec, budget },
      recovery: { waits: waits + 1, triedProfileIds, notBefore, commit },
      announcement: `The next attempt continues at ${notBefore}.`,
    };
  }

  const tried = profile ? [...triedProfileIds, profile.id] : triedProfileIds;
  if (!fallback) return { whyNot: 'The profile to fall back to is gone. Follow it up later.' };
  if (tried.includes(fallback.id)) {
    return { whyNot: 'Each profile to fall back to has been tried. Follow it up later.' };
  }
  const spec = { ...switchProfile(run.spec, fallback), budget: tighter(budget, fallback.budget) };
  const [, obstacle] = unhonouredSetting(spec) ?? [];
  if (obstacle) return { whyNot: `The profile ${fallback.name} cannot take over: ${obstacle}.` };
  return {
    spec,
    recovery: { waits: 0, triedProfileIds: tried, notBefore: null, commit },
    announcement: `The next attempt continues with the profile ${fallback.name}.`,
  };
}

function tighter(a: Budget, b: Budget): Budget {
  return {
    ...a,
    ...b,
    ...(a.usd && b.usd && { usd: Math.min(a.usd, b.usd) }),
    ...(a.tokens && b.tokens && { tokens: Math.min(a.tokens, b.tokens) }),
  };
}

/** The attempts share one budget. Undefined if nothing is left of it. */
function budgetLeft({ spec: { budget }, usage, totalCostUsd }: LimitedRun): Budget | undefined {
  const left = {
    ...(budget.usd && { usd: budget.usd - totalCostUsd }),
    ...(budget.tokens && { tokens: budget.tokens - tokensOf(usage) }),
  };
  return Object.values(left).every((amount) => amount > 0) ? left : undefined;
}
