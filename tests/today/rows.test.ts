import { todayFor } from '../../domain/channel/digest';
import { rowOfPiece, rowsOfBatch } from '../../domain/today/rows';
import { SECTIONS } from '../../domain/today/today';

const BEGAN = '2027-01-12T01:00:00.000Z';
const ENDED = '2027-01-12T03:00:00.000Z';
const LINK = { runId: 'run', number: 7, url: 'https://forge.example/7' };
const FAILED = { status: 'failed', failure: { code: 'setup_failed', message: 'The setup failed.' } };

const facts = (latest, published = null) => ({
  piece: { id: 'run', title: 'Night', runIds: ['run'], published },
  latest: {
    id: 'run',
    spec: { type: 'batch' },
    status: 'succeeded',
    createdAt: BEGAN,
    finishedAt: ENDED,
    ...latest,
  },
  waiting: [],
});
const around = (followed?, dismissed = []) => ({
  ...{ endedSince: new Date(0), failedSince: new Date(0), figures: new Map(), landings: new Map() },
  pullRequests: new Map(
    followed && [[LINK.url, { state: 'open', publishedAt: new Date(ENDED), ...followed }]],
  ),
  dismissedAt: new Map(dismissed.map((id) => [id, '2028'])),
});
const item = (key, more = {}) => ({ key, title: key, state: 'left_out', needs: [], runId: null, ...more });
const shown = (latest, items, followed?) =>
  rowsOfBatch(facts(latest), items, around(followed)).map(({ title, state }) => `${title} ${state}`);

test('a batch that fails says why: in one row if no item began, and else beside its items', () => {
  expect(rowsOfBatch(facts(FAILED), [item('a'), item('b')], around())).toMatchObject([
    { title: 'Night', state: 'failed', reason: 'The setup failed.' },
  ]);
  const begun = [item('a', { runId: 'visit' })];
  expect(shown(FAILED, begun)).toEqual(['Night failed', 'a left_out']);
  expect(shown({ ...FAILED, failure: { code: 'branches_failed' } }, begun)).toEqual(['a left_out']);
});

test('an item is dated by when it was left out, and so is one that this blocks', () => {
  const items = [
    item('a', { runId: 'visit' }),
    item('b', { runId: 'visit', state: 'blocked', needs: ['a'] }),
  ];
  const figures = new Map(['run:a', 'run:b'].map((id) => [id, { at: BEGAN }]));
  const known = { ...facts({}), leftOutAt: new Map([['a', ENDED]]) };
  const rows = rowsOfBatch(known, items, { ...around(), figures, failedSince: new Date(ENDED) });
  expect(rows.map(({ at }) => at)).toEqual([ENDED, ENDED]);
});

test('what a person has cancelled or closed is no failure', () => {
  const items = [item('a', { runId: 'visit' }), item('b')];
  expect(shown({ status: 'cancelled' }, items)).toEqual(['a cancelled', 'b cancelled']);
  const closed = { state: 'closed', closedAt: new Date(ENDED) };
  expect(shown({}, [item('a', { runId: 'visit', pullRequest: LINK })], closed)).toEqual(['a closed']);
});

test.each([
  [{}, 'pull_request'],
  [{ standing: 'failed' }, 'failed'],
  [{ standing: 'conflict', openCheckRunId: 'check' }, 'working'],
  [{ standing: 'verified', openCheckRunId: 'check' }, 'pull_request'],
])('a published item whose pull request is %j shows as %s', (followed, state) => {
  const published = item('a', { state: 'published', runId: 'visit', pullRequest: LINK });
  expect(shown({}, [published], followed)).toEqual([`a ${state}`]);
});

test('dismissing a failure makes its pull request ready only if an earlier attempt pushed it', () => {
  const stateOf = (publishedAt) => rowOfPiece(facts(FAILED, LINK), around({ publishedAt }, ['run']))?.state;
  expect([new Date(ENDED), new Date(0)].map(stateOf)).toEqual([undefined, 'pull_request']);
});

test.each([
  [['run_failed'], ['failed']],
  [['approval_needed'], ['ready', 'questions']],
  [['trigger_paused'], []],
  [[], SECTIONS],
])('the digest of a channel with the events %j has %j', (events, sections) => {
  const today = todayFor(events, Object.fromEntries(SECTIONS.map((section) => [section, [{}]])));
  expect(SECTIONS.filter((section) => today[section].length > 0)).toEqual(sections);
});
