import { concernsOfChecks, concernsOfReview, describeUnclear, placesIn } from '../../domain/batch/concerns';
import { changedItem } from '../../domain/batch/item-actions';
import { describeItemResult } from '../../domain/batch/item-result';
import { failure } from '../../domain/run/failure';

const ITEMS = [
  { key: 'totals', commit: 'a1'.repeat(20) },
  { key: '12', commit: 'b2'.repeat(20) },
];
const AUTHORSHIP = new Map([
  ['src/totals.js', { keys: ['totals'], lines: [{ key: 'totals', from: 3, to: 4 }] }],
  [
    'src/shared.js',
    {
      keys: ['12', 'totals'],
      lines: [
        { key: 'totals', from: 1, to: 2 },
        { key: '12', from: 8, to: 8 },
      ],
    },
  ],
]);

const textsOf = (remarks) => remarks.map(({ text }) => text);
const told = ({ byItem, unclear }) => ({
  ...Object.fromEntries([...byItem].map(([key, remarks]) => [key, textsOf(remarks)])),
  ...(unclear.length > 0 && { unclear: textsOf(unclear) }),
});

describe('a review', () => {
  const review = (...remarks) => told(concernsOfReview(remarks, ITEMS, AUTHORSHIP));

  test.each([
    ['a line that one item wrote', { path: 'src/shared.js', line: 8 }, '12'],
    ['any line of a file that only one item changed', { path: 'src/totals.js', line: 90 }, 'totals'],
    ['a removed line of such a file', { path: 'src/totals.js' }, 'totals'],
    ['an old line of a file that two changed', { path: 'src/shared.js', line: 5 }, 'unclear'],
    ['a file that none changed', { path: 'README.md', line: 1 }, 'unclear'],
    ['a key as code', { text: 'Look at `12` again' }, '12'],
    ['a commit', { text: 'a1a1a1a rounds down' }, 'totals'],
    ['words that happen to be keys', { text: 'The totals are 12 too high' }, 'unclear'],
  ])('on %s', (_, remark, key) => {
    expect(Object.keys(review({ text: 'Why?', ...remark }))).toEqual([key]);
  });

  test('is split by its lines, and each item also hears what it says as a whole', () => {
    const on = (line) => ({ text: `Line ${line}`, path: 'src/shared.js', line });

    expect(review({ text: 'Not yet' }, on(1), on(5), on(8))).toEqual({
      totals: ['Not yet', 'Line 1'],
      12: ['Not yet', 'Line 8'],
      unclear: ['Line 5'],
    });
  });

  test('of a pull request with one item is for that item', () => {
    expect(told(concernsOfReview([{ text: 'No' }], ITEMS.slice(1), new Map()))).toEqual({ 12: ['No'] });
  });

  test('that cannot be placed is quoted as text', () => {
    expect(describeUnclear('review', [{ text: '```\n@all' }], ITEMS)).toContain('````\n```\n@all\n````');
  });
});

test.each([
  ['at sum (/home/runner/work/shop/src/shared.js:8:11)', '12'],
  ['src/totals.js(3,7): error TS2322', 'totals'],
  ['File "./src/totals.js", line 4, in sum', 'totals'],
  ['at src/shared.js:8\nat src/totals.js:3', 'unclear'],
  ['PASS src/totals.js\nat src/totals.js:90', 'unclear'],
  ['at node_modules/other/src/totals.js:3', 'unclear'],
  [`HEAD is now at ${ITEMS[1].commit}`, 'unclear'],
])('the log %j is for %s', (text, key) => {
  const places = placesIn(text, new Set(AUTHORSHIP.keys()));

  expect(Object.keys(told(concernsOfChecks({ text }, places, ITEMS, AUTHORSHIP)))).toEqual([key]);
});

test("an issue is not told a failure's message, which may describe the install", () => {
  const last = {
    kind: 'workflow',
    status: 'failed',
    failure: failure('setup_failed', 'On build-7'),
    output: null,
  };
  const text = describeItemResult({
    item: { state: 'failed' },
    last,
    missing: [],
    url: 'http://runtree.test',
  });

  expect(text).toContain('`setup_failed`');
  expect(text).not.toContain('build-7');
});

test("a retry with another agent drops the old one's model, and keeps the budget", () => {
  const item = { prompt: 'Fix', overrides: { agent: 'claude', model: 'opus', budget: { usd: 2 } } };

  expect(changedItem(item, {})).toEqual(item);
  expect(changedItem(item, { budget: undefined })).toEqual(item);
  expect(changedItem(item, { agent: 'codex' }).overrides).toEqual({ agent: 'codex', budget: { usd: 2 } });
});
