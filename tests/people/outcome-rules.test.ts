import { answersForCommit, pieceAfter, pieceOfItem, verdictOf } from '../../domain/usage/outcomes';

const gate = (type, status, more = {}) => ({
  kind: 'gate',
  spec: { type },
  status,
  outcome: status,
  ...more,
});
const human = (choices, outcome, decidedBy = 'Ann') => ({
  kind: 'human',
  spec: { type: 'human', choices },
  outcome,
  decidedBy,
});

test.each([
  ['a gate that passes', gate('proof', 'succeeded'), 'accepted'],
  ['a gate that fails', gate('sandbox', 'failed'), 'rejected'],
  ['a gate that ends in an error', gate('sandbox', 'failed', { outcome: 'error' }), undefined],
  ['a reused gate', gate('sandbox', 'failed', { reusedFromRunId: 'earlier' }), undefined],
  ["a proof's own row", gate('sandbox', 'failed', { input: { row: {} } }), undefined],
  ['an approval', human(['approve', 'again'], 'approve'), 'accepted'],
  ['any other choice beside approve', human(['approve', 'again'], 'again'), 'rejected'],
  ['a choice between two ways', human(['left', 'right'], 'left'), 'accepted'],
  ['a choice named Rework', human(['Ship', 'Rework'], 'Rework'), 'rejected'],
  ['a timeout', human(['approve'], 'timeout', null), undefined],
])('the verdict of %s', (_, judge, verdict) => {
  expect(verdictOf({ input: {}, ...judge })).toBe(verdict);
});

test('an agent that changed nothing answers for the commit only if it was sent back to change it', () => {
  const idle = { spec: { type: 'sandbox' }, commit: 'a', baseCommit: 'a', visit: 1, reusedFromRunId: null };
  const reviewer = { visit: 2, spec: { type: 'sandbox', readOnly: true } };
  const answers = [{}, { commit: 'b' }, { visit: 2 }, reviewer].map((more) =>
    answersForCommit({ ...idle, ...more }),
  );
  expect(answers).toEqual([false, true, true, false]);
});

test('each item of each batch, and what follows its merge, is a piece of its own', () => {
  const item = pieceOfItem('batch', 'a');
  expect(new Set([item, pieceOfItem('batch', 'b'), pieceOfItem('other', 'a'), pieceAfter(item)]).size).toBe(
    4,
  );
});
