import { changesSince, describeApproving, toggled } from '../../domain/batch/ticking';

const item = (key, needs = [], fingerprint = key) => ({ key, title: key.toUpperCase(), needs, fingerprint });
const OFFER = {
  items: [item('a'), item('b', ['a', 'landed']), item('c', ['b']), item('d', ['a']), item('e')],
};
const untickedAfter = (...keys) =>
  [...keys.reduce((unticked, key) => toggled(OFFER, unticked, key), new Set())].sort();

test('unticking an item unticks all that need it, and ticking one ticks only what it needs', () => {
  expect(untickedAfter('b')).toEqual(['b', 'c']);
  expect(untickedAfter('a')).toEqual(['a', 'b', 'c', 'd']);
  expect(untickedAfter('a', 'a')).toEqual(['b', 'c', 'd']);
  expect(untickedAfter('e', 'a', 'c')).toEqual(['d', 'e']);
});

test.each([
  [{ land: 'merge', baseBranch: 'main' }, 3, 'Land 3 items on main'],
  [{ land: 'merge', baseBranch: 'main', ref: 'next' }, 1, 'Verify and land 1 of 3 items on next'],
  [{ land: 'merge' }, 3, 'Land 3 items on the base branch'],
  [{ land: 'pull_request' }, 3, 'Open a pull request with 3 items'],
  [{ land: 'pull_request' }, 2, 'Verify and open a pull request with 2 of 3 items'],
])('with %j and %i ticked, the button says "%s"', (to, ticked, text) => {
  expect(describeApproving(to, ticked, 3)).toBe(text);
});

test('a new offer is told by how it differs from the one that was seen', () => {
  const approval = (originCommit, ...items) => ({ originCommit, spec: { offer: { items } } });
  const seen = approval('old', item('a'), item('b'), item('c'));

  expect(changesSince(seen, seen)).toEqual([]);
  expect(changesSince(seen, approval('old', { ...item('a'), runId: 'later' }, item('b'), item('c')))).toEqual(
    ['Changed: A'],
  );
  expect(changesSince(seen, approval('new', item('a'), item('b', [], 'other'), item('d')))).toEqual([
    'The base branch has moved',
    'Changed: B',
    'New: D',
    'Gone: C',
  ]);
});
