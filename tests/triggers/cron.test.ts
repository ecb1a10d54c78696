import { validate } from '../../domain/common/refusal';
import { comingDays } from '../../domain/trigger/cron-times';
import { PreviewQuery, previewSchedule } from '../../domain/trigger/schedule';

const preview = (query) =>
  previewSchedule(validate(PreviewQuery, { after: '2027-01-01T00:00:00Z', ...query }));
const days = (cron) => preview({ cron }).times.map(({ at }) => at.slice(5, 10));
const BERLIN = { cron: '30 2 * * *', every: null, timezone: 'Europe/Berlin' };

test('a day of month or a weekday is enough, unless one begins with a star', () => {
  expect(days('0 9 13 * fri')).toEqual(['01-01', '01-08', '01-13', '01-15', '01-22']);
  expect(days('0 9 */2 * fri')).toEqual(['01-01', '01-15', '01-29', '02-05', '02-19']);
  expect(preview({ cron: '0 9 13 * fri' }).description).toBe(
    'At 09:00, on day 13 of the month, and on Friday (UTC)',
  );
});

test.each([
  ['@weekly', '0 0 * * 7'],
  ['  0\t0 * JAN-Feb  sunday ', '0 0 * 1,2 0'],
  ['0 0 * * sat-sun', '0 0 * * 0,6,7'],
  ['05/20 00 * * *', '5,25,45 0 * * *'],
  ['0 0 30 2 mon', '0 0 * 2 1'],
  ['*/90 0 * * *', '0 0 * * *'],
  ['0 0 * * 1/2', '0 0 * * 0,1,3,5'],
  ['0 0 * * fri-0', '0 0 * * 0,5,6'],
  ['0 0 * * 0-sun', '0 0 * * 0'],
  ['0 0 * * 1-7/8', '0 0 * * 1'],
  ['0 0 * july wednesday', '0 0 * 7 3'],
])('%j means %j', (one, other) => {
  expect(preview({ cron: one }).times).toEqual(preview({ cron: other }).times);
});

test.each([
  [{ cron: '0 0 2 * * *' }, 'must have five fields'],
  [{ cron: '*/0 * * * *' }, 'has "*/0" for the minute'],
  [{ cron: '0 22-2 * * *' }, 'runs backwards'],
  [{ cron: '0 0 L * *' }, 'for the day of month, which must be from 1 to 31'],
  [{ cron: '0 0 * * 1#2' }, 'has "1#2" for the weekday'],
  [{ cron: '0 0 ? * *' }, 'has "?" for the day of month'],
  [{ cron: '0 0 * * monkey' }, 'has "monkey" for the weekday'],
  [{ cron: '5-0 * * * *' }, 'has "5-0" for the minute, where a range runs backwards'],
  [{ cron: '0 0 30 2 *' }, 'names a day that its months do not have'],
  [{ every: '500ms' }, 'in whole seconds'],
  [{ every: '1h', cron: '@daily' }, 'cannot be given together'],
  [{ every: '1h', timezone: '+02:00' }, 'must be an IANA time zone'],
])('refuses %j', (query, message) => {
  expect(() => preview(query)).toThrow(message);
});

test('02:30 in Berlin shows as skipped on the day that the clocks go forward', () => {
  const { times } = preview({ ...BERLIN, after: '2027-03-26T12:00:00Z' });
  expect(times.slice(0, 3)).toEqual([
    { at: '2027-03-27T01:30:00.000Z', text: 'Saturday 27 March 2027 at 02:30', skipped: false },
    {
      at: '2027-03-28T01:30:00.000Z',
      text: 'Sunday 28 March 2027 at 02:30 is skipped: the clocks jump over it',
      skipped: true,
    },
    { at: '2027-03-29T00:30:00.000Z', text: 'Monday 29 March 2027 at 02:30', skipped: false },
  ]);
  expect(times).toHaveLength(6);
});

test('02:30 in Berlin comes once on the day that they go back, and an hourly job misses no hour', () => {
  const next = (cron, after) => preview({ ...BERLIN, cron, after }).times.map(({ at }) => at.slice(5, 16));
  expect(next(BERLIN.cron, '2027-10-31T00:00:00Z').slice(0, 2)).toEqual(['10-31T00:30', '11-01T01:30']);
  expect(next(BERLIN.cron, '2027-10-31T01:00:00Z')[0]).toBe('11-01T01:30');
  expect(next('30 * * * *', '2027-10-31T00:00:00Z').slice(0, 2)).toEqual(['10-31T00:30', '10-31T01:30']);
});

test.each([
  ['Europe/Berlin', '2027-10-30'],
  ['Europe/London', '2027-10-30'],
  ['America/Santiago', '2027-09-04'],
  ['Australia/Lord_Howe', '2027-04-02'],
  ['Asia/Kathmandu', '2027-12-31'],
])('Temporal is given the times of the preview, in %s from %s', (timezone, day) => {
  const now = Date.parse(day);
  for (const cron of ['30 2 * * *', '0 0 * * *', '0,30 1-3 * * 0', '15 */6 * * *', '0 0 29 2 1']) {
    const given = comingDays(cron, timezone, now)
      .flatMap(({ day, hours, minutes }) =>
        hours.flatMap((h) => minutes.map((m) => day + (h * 60 + m) * 60_000)),
      )
      .filter((moment) => moment > now)
      .sort((a, b) => a - b);
    const { times } = preview({ cron, timezone, after: new Date(now).toISOString() });
    expect(given.slice(0, 5)).toEqual(times.flatMap(({ at, skipped }) => (skipped ? [] : Date.parse(at))));
    expect(given.at(-1) - now).toBeGreaterThan(14 * 86_400_000);
  }
});

test('the rarest date is found, and a zone is read in any case', () => {
  expect(preview({ cron: '0 0 29 2 */7' }).times[0].text).toBe('Sunday 29 February 2032 at 00:00');
  expect(preview({ every: '6h', timezone: 'america/st_johns' }).times[0]).toMatchObject({
    at: '2027-01-01T06:00:00.000Z',
    text: 'Friday 1 January 2027 at 02:30',
  });
});
