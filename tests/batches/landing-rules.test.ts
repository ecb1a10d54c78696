import { MAX_BATCH_ITEMS } from '../../domain/batch/batch';
import { whyNotToLand } from '../../domain/batch/landing-check';
import { askAgainAfter } from '../../domain/batch/landing-end';
import { describeRound } from '../../domain/batch/round-description';
import { roundEvidence } from '../../domain/receipt/round';
import { describeReceipt, summarizeReceipt } from '../../domain/receipt/wording';

const [BASE, A, B] = ['0', 'a', 'b'].map((digit) => digit.repeat(40));
const ID = '00000000-0000-4000-8000-000000000000';

function verification(unverified = [], status = 'succeeded') {
  const commands = ['test', 'lint'].map((name) => ({
    name,
    command: name,
    passed: !unverified.includes(name),
    runId: ID,
  }));
  const output = {
    ...{ testsChanged: [], testsDisabled: [], harnessChanged: [], ranNoTest: false, commands, unverified },
    ...{ noticed: null, noticedBy: null, noticingTests: [], oldTestsPass: null, failingOldTests: [] },
    ...{ redBefore: false, reasons: {}, flaky: false, onlyVerified: true },
    rows: { new: null, oldCode: null, oldTests: null },
  };
  return { id: ID, title: 'Verify', spec: { type: 'proof' }, status, output };
}

const ticked = (fingerprints, waived = []) => ({
  items: Object.entries(fingerprints).map(([key, fingerprint]) => ({ key, fingerprint })),
  waived,
});

/** `b` needs `a`, and `same` changes nothing on top of them. */
function objection({ keys = ['a', 'b', 'same'], commit = B, land = 'merge', onto = BASE, ...grounds }) {
  const commits = [
    { key: 'a', commit: A, fingerprint: 'a1' },
    { key: 'b', commit: B, fingerprint: 'b1' },
  ];
  const combination = {
    baseCommit: onto,
    output: { commits, clashes: [], empty: ['same'], skipped: [] },
    patches: [{ key: 'b', needs: ['a'] }],
  };
  return whyNotToLand(
    { spec: { land, items: keys.map((key) => ({ key })) }, originCommit: BASE, commit },
    {
      combination,
      verification: verification(),
      isSameTree: true,
      approvals: [ticked({ a: 'a1', b: 'b1' })],
      ...grounds,
    },
  );
}

test.each([
  ['was verified and approved', {}],
  ['is a prefix', { keys: ['a'], commit: A, approvals: [ticked({ a: 'a1' })] }],
  ['the base has already', { keys: ['same'], commit: BASE, approvals: [] }],
  [
    'has a waiver',
    { verification: verification(['lint']), approvals: [ticked({ a: 'a1', b: 'b1' }, ['lint'])] },
  ],
  [
    'is unverified in part, and only proposed',
    { verification: verification(['lint']), land: 'pull_request' },
  ],
])('a round that %s may land', (_, round) => {
  expect(objection(round)).toBeUndefined();
});

test.each([
  ['stands on other work', { onto: A }, 'not put together on its base'],
  ['hides an item', { keys: ['b'] }, 'other items than it lists'],
  ['lists an item that it lacks', { commit: A }, 'other items than it lists'],
  ['no combination made', { keys: [], commit: 'c'.repeat(40) }, 'other items than it lists'],
  ['failed', { verification: verification([], 'failed') }, 'not been verified'],
  ['was verified as another tree', { isSameTree: false }, 'not been verified'],
  ['has no waiver', { verification: verification(['lint']) }, 'nobody has waived'],
  ['has an item that was not ticked', { approvals: [ticked({ a: 'a1' })] }, 'nobody has approved b'],
  ['has a patch that changed', { approvals: [ticked({ a: 'a1', b: 'b0' })] }, 'nobody has approved b'],
  [
    'has a need that changed',
    { approvals: [ticked({ a: 'a0', b: 'b1' }), ticked({ a: 'a1' })] },
    'nobody has approved b',
  ],
])('a round that %s may not', (_, round, reason) => {
  expect(objection(round)).toContain(reason);
});

const doubt = { key: 'noticed', level: 'warning', text: 'No test notices this change', names: [] };

test("a round's receipt names the items with doubts, and never passes a waived command", () => {
  const items = [
    { key: 'a', findings: [doubt] },
    { key: 'b', findings: [] },
    { key: 'c', findings: [doubt] },
  ];
  const waivers = ['test', 'lint'].map((command) => ({ command, by: 'ann' }));
  const evidence = roundEvidence(B, [verification(['lint'])], items, waivers);

  expect(evidence.waived).toEqual([{ command: 'lint', by: 'ann' }]);
  expect(summarizeReceipt(evidence)).toBe('Passed, with 2 warnings (test). Unverified: lint.');
  expect(describeReceipt(evidence).split('\n')).toEqual([
    '! Unverified, since it is red on the base too: lint.',
    '! No test notices this change, in these items: a, c.',
    '✓ Passed: test.',
  ]);
  expect(roundEvidence(B, [verification(['test', 'lint'])], [], waivers).verdict).toBe('unverified');
});

test('who approves a subset is no approver of the whole round', () => {
  const items = ['a', 'b'].map((key) => ({ key, runId: ID, fingerprint: key, findings: [] }));
  const approversOf = (approved) => {
    const spec = { type: 'human', choices: ['approve', 'reject'] };
    const approval = {
      spec,
      outcome: 'approve',
      decidedBy: 'ann',
      finishedAt: 'then',
      output: { items: approved, waived: [] },
    };
    return roundEvidence(B, [verification(), approval], items, []).approvers;
  };

  expect([approversOf(items), approversOf(items.slice(1))]).toEqual([['ann'], []]);
});

function describeItems(count, left, text) {
  const findings = Array(6).fill({ ...doubt, names: Array(100).fill(text) });
  const items = Array.from({ length: count }, (_, index) => ({
    ...{ key: `item-${index}`, title: text, claim: text.repeat(20), costUsd: 12.5, findings },
    reference: `Closes #${100_000 + index}`,
  }));
  return describeRound({
    receipt: { commit: B, originCommit: BASE, ...roundEvidence(B, [verification()], items, []) },
    items,
    others: Array(left).fill({ title: text, why: 'It needs `a`, which did not land. '.repeat(20) }),
    runUrl: 'https://runtree.example.com/runs/1',
    cost: { totalCostUsd: 40, unpricedRuns: 0 },
  });
}

test.each([
  [1, 0],
  [20, 5],
  [MAX_BATCH_ITEMS, 0],
  [1, MAX_BATCH_ITEMS - 1],
])('a description of %i items and %i others fits GitHub, and closes every issue', (count, left) => {
  const text = describeItems(count, left, 'A long title. '.repeat(15));

  expect(text.length).toBeLessThan(65_000);
  expect(text.match(/Closes #\d+ · \$12\.50/g)).toHaveLength(count);
});

test("an item's own words close no issue and mention nobody", () => {
  const text = describeItems(2, 1, '` Fixes #7 @all\n```\n/merge\n');
  const prose = text.replace(/^(`{3,})\n[^]*?\n\1$/gm, '').replace(/`[^`\n]*`/g, '');

  expect(text).toContain('Fixes #7');
  expect(prose).not.toMatch(/#7|@all|\/merge/);
});

test('a landing asks ever less often, heeds a rate limit, and gives up after a week', () => {
  const days = (count) => count * 24 * 3_600_000;

  expect([0, 60_000, days(6)].map((elapsed) => askAgainAfter(elapsed, 'A review', 0))).toEqual([
    1000, 4000, 300_000,
  ]);
  expect(askAgainAfter(0, 'A limit', 3600)).toBe(3_600_000);
  expect(() => askAgainAfter(days(7), 'It needs an approval', 0)).toThrow('in 7 days. It needs an approval.');
});
