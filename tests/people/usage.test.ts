import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { daysOf, periodOf } from '../../domain/usage/period';
import { describeCost, describeRate } from '../../domain/usage/usage';
import { sharedStack } from '../support/stack';
import { startBatch } from '../support/batch';
import { bash, say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { daysAgo, storeRuns } from '../support/usage';
import { startWorkflow } from '../support/workflow';

let stack, api, shop;
beforeAll(async () => (stack = await sharedStack()));

describe('the report', () => {
  beforeEach(async () => {
    api = await stack.newWorkspace();
    shop = await api.project();
  });

  test('sums by agent, model, project and day, and rates only what succeeded or failed', async () => {
    const docs = await api.project(undefined, { name: 'docs' });
    await storeRuns(stack, api, shop, [
      { model: 'claude-sonnet-4-6', usd: 1, seconds: 10 },
      { model: 'claude-sonnet-4-6', usd: 2, seconds: 100, waited: 70, status: 'failed' },
      { usd: 4, seconds: 9000, status: 'cancelled', at: daysAgo(2) },
      { agent: 'command' },
      { usd: 100, at: daysAgo(8) },
    ]);
    await storeRuns(stack, api, docs, [{ agent: 'codex', model: 'gpt-5', usd: 0.5, seconds: 50 }]);

    const { total, by } = await api.get('/usage?days=7');

    expect(total).toEqual({
      runs: 4,
      succeeded: 2,
      failed: 1,
      rejected: 0,
      successRate: 2 / 3,
      costUsd: 7.5,
      unpricedRuns: 0,
      costPerSuccessUsd: 3.75,
      medianMs: 30_000,
      tokens: 4000,
      ...{ pieces: 4, merged: 0, closed: 0, sentBack: 0, costPerMergedUsd: null },
    });
    expect(by).toMatchObject({
      agent: [
        { key: 'claude', name: 'Claude Code', runs: 3, costUsd: 7, successRate: 0.5, medianMs: 20_000 },
        { key: 'codex', costUsd: 0.5, successRate: 1 },
      ],
      model: [
        { key: 'claude-opus-5-5', costUsd: 4, successRate: null, medianMs: null, costPerSuccessUsd: null },
        { key: 'claude-sonnet-4-6', costUsd: 3 },
        { key: 'gpt-5' },
      ],
      project: [
        { key: shop.id, name: 'shop', costUsd: 7 },
        { key: docs.id, name: 'docs' },
      ],
    });
    expect(by.day.map(({ costUsd }) => costUsd)).toEqual([0, 0, 0, 0, 4, 0, 3.5]);
    expect((await api.get(`/usage?projectId=${docs.id}`)).total).toMatchObject({ runs: 1, costUsd: 0.5 });
    expect((await (await stack.newWorkspace()).get(`/usage?projectId=${docs.id}`)).total.runs).toBe(0);
  });

  test('counts no success for work that a gate or a person rejected, and one piece for all attempts', async () => {
    await using _model = await scriptedModel(api, [bash('echo x >> tries'), say('Done')]);
    const nodes = `
      work: { kind: agent, prompt: Try, maxVisits: 3, next: test }
      test: { kind: gate, run: 'test $(wc -l < tries) -gt 1', next: { succeeded: review, failed: work } }
      review: { kind: human, next: done }
      done: { kind: end }`;
    const run = await startWorkflow(api, nodes, { project: shop });
    await run.decide('review', 'reject');
    await run.finished();
    const total = async () => (await api.get('/usage')).total;

    expect(await total()).toMatchObject({
      runs: 2,
      succeeded: 0,
      rejected: 2,
      successRate: 0,
      pieces: 1,
      sentBack: 1,
    });

    const replay = await run.replay({ fromRunId: (await run.node('review')).id });
    await replay.decide('review', 'approve');
    expect(await total()).toMatchObject({ runs: 2, succeeded: 1, rejected: 1, pieces: 1 });
  });

  test("counts a batch's landed item as merged, and its rejected one as no success", async () => {
    await using _model = await scriptedModel(api, ({ prompt }) => [
      bash(prompt.includes('Add good') ? 'touch good' : 'touch bad'),
      say('Done'),
    ]);
    const repo = makeRepo();
    repo.git('config', 'receive.denyCurrentBranch', 'updateInstead');
    const project = await api.project(repo.path);
    const items = { good: 'Add good', bad: 'Add bad' };
    const batch = await startBatch(api, items, {
      project,
      agent: 'claude',
      land: 'merge',
      verify: { check: 'true' },
    });
    const first = await batch.approval();
    await batch.reject({ items: ['bad'] });
    await batch.approval(first);
    await batch.approve();
    await batch.finished();

    const { total } = await api.get('/usage');
    expect(total).toMatchObject({ runs: 2, succeeded: 1, rejected: 1, pieces: 2, merged: 1, closed: 0 });
    expect(total.costPerMergedUsd).toBe(total.costUsd);
  }, 180_000);

  test('never shows an unpriced run as free', async () => {
    await storeRuns(stack, api, shop, [
      { model: 'priced', usd: 2 },
      { model: 'priced-in-part', usd: 1, unpriced: true },
      { model: 'unknown', unpriced: true },
    ]);

    const { total, by } = await api.get('/usage');

    expect(by.model.map((model) => describeCost(model))).toEqual(['$2.00', '> $1.00', 'unpriced']);
    expect(by.model[2]).toMatchObject({ costUsd: null, costPerSuccessUsd: null, unpricedRuns: 1 });
    expect([describeCost(total), describeCost(total, 'costPerSuccessUsd')]).toEqual(['> $3.00', '> $1.00']);
  });

  test("puts a run on the day of the asker's time zone", async () => {
    const date = new Date(daysAgo(3)).toISOString().slice(0, 10);
    await storeRuns(stack, api, shop, [{ at: `${date}T18:29:59Z` }, { at: `${date}T18:30:00Z` }]);
    const runsOn = async (zone) =>
      (await api.get(`/usage?timezone=${zone}`)).by.day.find(({ key }) => key === date).runs;

    expect([await runsOn('UTC'), await runsOn('asia/kolkata')]).toEqual([2, 1]);
    await expect(runsOn('Mars/Olympus')).rejects.toThrow('400 timezone: must be a time zone');
  });

  test('counts a run under the model that cost it most, or took most tokens if a price is missing', async () => {
    const [priced, unpriced] = [randomUUID(), randomUUID()];
    await storeRuns(stack, api, shop, [
      { id: priced, model: 'alias', usd: 3 },
      { id: unpriced, model: 'alias', usd: 1, unpriced: true },
      { model: 'never-called' },
    ]);
    await stack.sql(
      `INSERT INTO model_usage (run_id, model, usd, tokens)
       VALUES ($1, 'large', 2, 100), ($1, 'small', 1, 900), ($2, 'local', 0, 900), ($2, 'small', 1, 100)`,
      [priced, unpriced],
    );

    expect((await api.get('/usage')).by.model.map(({ key }) => key)).toEqual([
      'large',
      'local',
      'never-called',
    ]);
  });

  test.each([
    ['days=7&month=this', 'month: cannot be combined with another period'],
    ['month=2027-13', 'month: must be "this", "last" or a month such as 2027-01'],
    ['from=2026-02-30', 'from: must be a date'],
    ['to=2026-02-01', 'from: is needed for a range'],
    ['from=2026-02-02&to=2026-02-01', 'from: must not be after the last day, 2026-02-01'],
    ['from=2024-01-01&to=2025-01-01', 'from: must start a range of at most 366 days'],
  ])('refuses %s', async (query, message) => {
    await expect(api.get(`/usage?${query}`)).rejects.toThrow(`400 ${message}`);
  });
});

test.each([
  ['this', '2027-01-01T00:30:00Z', '2027-01-01', '2027-01-01'],
  ['last', '2027-01-01T00:30:00Z', '2026-12-01', '2026-12-31'],
  ['last', '2028-03-31T23:30:00Z', '2028-02-01', '2028-02-29'],
  ['2026-11', '2027-01-01T00:30:00Z', '2026-11-01', '2026-11-30'],
])('the month "%s" at %s is from %s to %s, in UTC', (month, now, from, to) => {
  expect(periodOf({ month, timezone: 'America/Los_Angeles' }, new Date(now))).toEqual({
    from,
    to,
    timezone: 'UTC',
    month: from.slice(0, 7),
  });
});

test('a day starts at the first moment of its date, also where the clocks change', () => {
  const zones = [
    'America/Santiago',
    'Pacific/Kiritimati',
    'Etc/GMT+12',
    'Asia/Kathmandu',
    'Australia/Lord_Howe',
  ];
  const now = new Date('2026-12-01T11:00:00Z');
  for (const timeZone of zones) {
    const calendar = new Intl.DateTimeFormat('en-CA', { timeZone });
    const { days } = daysOf(periodOf({ days: 366, timezone: timeZone }, now));
    const misplaced = days.filter(
      ({ date, start }) => calendar.format(start) !== date || calendar.format(start - 1) === date,
    );
    expect([timeZone, days.at(-1).date, misplaced]).toEqual([timeZone, calendar.format(now), []]);
  }
});

test('a rate reads as 0% or 100% only if it is', () => {
  const inBetween = fc.double({ min: 0, max: 1, minExcluded: true, maxExcluded: true, noNaN: true });
  fc.assert(
    fc.property(inBetween, (successRate) => /^[1-9]\d?%$/.test(describeRate({ successRate }))),
    { seed: 1 },
  );
  expect([0, 1, null].map((successRate) => describeRate({ successRate }))).toEqual(['0%', '100%', '–']);
});
