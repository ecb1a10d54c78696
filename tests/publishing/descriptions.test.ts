import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { combineChecks } from '../../domain/forge/forge';
import { issueNumberIn, parseIssue } from '../../domain/forge/issue';
import { RefName } from '../../domain/project/project';
import { branchName } from '../../domain/publishing/branch-name';
import { describePullRequest } from '../../domain/publishing/description';
import { askAgain, judgeChecks } from '../../domain/workflow/checks';

const OWNER = '3f2a9c1d-0000-4000-8000-000000000000';

test.each([
  ["12 Don't round the cart's total", 'runtree/12-dont-round-the-carts-total-3f2a9c1d'],
  ['Café ../.lock @{now} $(x)', 'runtree/cafe-lock-now-x-3f2a9c1d'],
  ['修复', 'runtree/work-3f2a9c1d'],
  ['word '.repeat(30), `runtree/${'word-'.repeat(9)}3f2a9c1d`],
  ['x'.repeat(90), `runtree/${'x'.repeat(48)}-3f2a9c1d`],
])('the branch for %j is %s', (title, branch) => {
  expect(branchName(title, OWNER)).toBe(branch);
  execFileSync('git', ['check-ref-format', '--branch', branch]);
});

test('any title gives a branch name', () => {
  const names = (title) => RefName.safeParse(branchName(title, OWNER)).success;
  expect(fc.check(fc.property(fc.string({ unit: 'binary' }), names), { seed: 7 }).failed).toBe(false);
});

test.each([
  ['#12', 12],
  ['https://git.example/Acme/Shop/issues/12#issuecomment-3', 12],
  ['https://git.example/gitlab/acme/shop/-/work_items/7', 7],
  ['https://git.example/acme/other/issues/12', undefined],
  ['https://git.example/not-acme/shop/issues/12', undefined],
  ['https://tracker.example/browse/SHOP-12', undefined],
])('%s is the issue %s of acme/shop', (typed, number) => {
  expect(issueNumberIn('acme/shop', parseIssue(typed))).toBe(number);
});

test("an agent's words cannot leave their block, and the description fits every forge", () => {
  const summary = `@everyone closes #1\n\`\`\`\n/merge\n${'long '.repeat(30_000)}`;
  const description = describePullRequest({
    summaries: [summary, summary],
    receipt: {
      commit: 'a'.repeat(40),
      verdict: 'verified',
      findings: [{ level: 'warning', text: 'This changes how tests are run', names: ['`\n@all closes #2'] }],
      gates: [{ name: 'test', type: 'run', verdict: 'passed', commands: [] }],
      decisions: [{ name: 'review', choice: 'approve', by: '`@ann' }],
    },
    cost: { totalCostUsd: 1.5, unpricedRuns: 1 },
    runUrl: 'https://runtree.example/runs/1',
  });

  expect(description.length).toBeLessThan(60_000);
  expect(description.replace(/^(`{4,})$.*?^\1$/gms, '').replace(/`[^`]*`/g, '')).not.toMatch(
    /@|closes|merge/,
  );
  expect(description).toContain('Cost: $1.50, and calls that have no price');
  expect(Math.max(...description.split('\n').map((line) => line.length))).toBeLessThanOrEqual(100);
});

describe('the checks gate', () => {
  const reported = (...states) =>
    combineChecks(states.map((state, index) => ({ name: `c${index}`, state, url: null, description: '' })));
  const wait = { elapsedMs: 60_000, timeoutMs: 100_000, steadyMs: 60_000 };

  test.each([
    [['succeeded'], {}, { outcome: 'succeeded' }],
    [['succeeded'], { steadyMs: 0 }, { waitMs: 5000 }],
    [['succeeded', 'pending'], {}, { waitMs: 4000 }],
    [['pending', 'failed'], { steadyMs: 0 }, { outcome: 'failed', output: { checks: [{ name: 'c1' }] } }],
    [[], { elapsedMs: 100_000 }, { outcome: 'timeout' }],
  ])('on %j %j', (states, time, result) => {
    expect(judgeChecks(reported(...states), { ...wait, ...time })).toMatchObject(result);
  });

  test("a year's wait fits in one history", () => {
    const time = { elapsedMs: 0, timeoutMs: 366 * 86_400_000 };
    let calls = 0;
    for (let next = askAgain(time); next; next = askAgain(time), calls++) time.elapsedMs += next.waitMs;
    expect(calls).toBeLessThan(300);
  });
});
