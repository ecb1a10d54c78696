import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { checkBudgets } from '../../domain/usage/admission';
import { allowanceUnder, mayKeepARunWaiting } from '../../domain/usage/allowance';
import { NO_USAGE } from '../../domain/usage/budget';
import { OnLimit, PROFILE_DEFAULTS } from '../../domain/agent/profile';
import { planRecovery } from '../../domain/run/recovery';

const tree = (standing) => ({ owner: 'The tree', nextStep: '', others: 0, reservedUsd: 0, ...standing });

test('in whatever order runs ask and spend, their allowances never add up to more than the budget', () => {
  const step = fc.record({ run: fc.nat(4), spends: fc.double({ min: 0, max: 1, noNaN: true }) });
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60 }), (steps) => {
      const runs = new Map();
      const sum = (of, list = [...runs.values()]) => list.reduce((total, run) => total + of(run), 0);
      for (const { run: id, spends } of steps) {
        const run = runs.get(id) ?? { spent: 0, allowed: 0 };
        const others = [...runs.values()].filter((other) => other !== run);
        const budget = tree({
          limitUsd: 10,
          spentUsd: sum(({ spent }) => spent),
          others: others.length,
          reservedUsd: sum(({ allowed, spent }) => allowed - spent, others),
        });
        run.allowed = allowanceUnder([budget], run.spent).usd;
        run.spent += (run.allowed - run.spent) * spends;
        runs.set(id, run);
        expect(sum(({ allowed }) => allowed)).toBeLessThan(10 + 1e-9);
      }
    }),
    { seed: 1 },
  );
});

test('an allowance is watched while it is spent, or leaves nothing for a new run', () => {
  const isWatched = (standing) =>
    mayKeepARunWaiting(allowanceUnder([tree({ limitUsd: 10, spentUsd: 1, ...standing })], 1), 1);

  expect(isWatched({ others: 0 })).toBe(true);
  expect(isWatched({ others: 1, reservedUsd: 9 })).toBe(true);
  expect(isWatched({ others: 1, reservedUsd: 3 })).toBe(false);
  expect(mayKeepARunWaiting(null, 1)).toBe(false);
});

test('a run on its own may spend all that is left of the tightest budget', () => {
  const budgets = [
    tree({ limitUsd: 10, spentUsd: 3 }),
    tree({ owner: 'The month', limitUsd: 100, spentUsd: 98 }),
  ];

  expect(allowanceUnder(budgets, 1)).toMatchObject({
    usd: 3,
    final: true,
    cause: 'The month has reached its budget of $100.00',
  });
  expect(allowanceUnder([], 1)).toBeNull();
  expect(allowanceUnder([tree({ limitUsd: 5, spentUsd: 5, mayRise: true })], 1).final).toBe(false);
});

test.each([
  [{ budget: { usd: 0.3 }, spent: { usd: 0.1 + 0.1 + 0.09 } }, true, undefined],
  [{ budget: { usd: 0.8 }, spent: { usd: 0.7 + 0.1 } }, true, { code: 'budget_exceeded', final: true }],
  [{ budget: { tokens: 10 }, spent: { tokens: 10 } }, true, { code: 'budget_exceeded', final: true }],
  [
    { allowance: { usd: 1, final: false }, spent: { usd: 1 } },
    true,
    { code: 'budget_exceeded', final: false },
  ],
  [{ allowance: { usd: 1, final: false } }, false, { code: 'model_unpriced', final: true }],
  [{ allowance: { usd: 1, final: false }, budget: { tokens: 10 } }, false, undefined],
  [{}, false, undefined],
])('with the state %j, a call (priced: %s) meets %j', (state, priced, objection) => {
  const spent = { usd: 0, tokens: 0, ...state.spent };
  const { code, final } =
    checkBudgets({ model: 'm', priced }, { budget: {}, allowance: null, ...state, spent }) ?? {};

  expect({ code, final }).toEqual(objection ?? {});
});

describe('after a limit', () => {
  const now = Date.parse('2030-01-01T00:00:00Z');
  const wait = OnLimit.parse({ action: 'wait', attempts: 2, seconds: 60, maxSeconds: 3600 });
  const plan = ({ retryAt = undefined, budget = {}, ...run }) =>
    planRecovery(
      { spec: { budget }, input: {}, commit: null, usage: NO_USAGE, totalCostUsd: 0, ...run },
      wait,
      { retryAt, fallback: null, now },
    );

  test("the wait is the provider's, or else the profile's", () => {
    expect(plan({}).recovery.notBefore).toBe('2030-01-01T00:01:00.000Z');
    expect(plan({ retryAt: '2030-01-01T01:00:00Z' }).recovery.notBefore).toBe('2030-01-01T01:00:00.000Z');
  });

  test("a short time that has failed once gives way to the profile's", () => {
    const again = plan({ retryAt: '2030-01-01T00:00:02Z', input: { recovery: { waits: 1 } } });

    expect(again.recovery.notBefore).toBe('2030-01-01T00:01:00.000Z');
  });

  test("a fallback keeps to the tighter of its own budget and the run's", () => {
    const fallback = {
      ...PROFILE_DEFAULTS,
      id: randomUUID(),
      name: 'paid',
      agent: 'claude',
      budget: { usd: 1, tokens: 900 },
    };
    const run = { spec: { budget: { usd: 50, tokens: 100 } }, input: {}, usage: NO_USAGE, totalCostUsd: 0 };

    expect(planRecovery(run, { action: 'fallback' }, { fallback, now }).spec.budget).toEqual({
      usd: 1,
      tokens: 100,
    });
  });

  test('the next attempt gets what is left of the budget, and the work of all before it', () => {
    const usage = { ...NO_USAGE, inputTokens: 30, outputTokens: 10 };
    const input = { recovery: { waits: 1 } };

    expect(
      plan({ budget: { usd: 5, tokens: 100 }, totalCostUsd: 2, usage, input, commit: 'earlier' }),
    ).toMatchObject({
      spec: { budget: { usd: 3, tokens: 60 } },
      recovery: { waits: 2, commit: 'earlier' },
    });
  });

  test.each([
    [{ input: { recovery: { waits: 2 } } }, 'waited as often as its profile allows'],
    [{ retryAt: '2030-01-01T01:00:01Z' }, 'longer than its profile waits'],
    [{ budget: { usd: 1 }, totalCostUsd: 1 }, 'budget is spent'],
  ])('no attempt follows %j', (run, reason) => {
    expect(plan(run)).toEqual({ whyNot: expect.stringContaining(reason) });
  });
});
