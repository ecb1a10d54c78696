import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { parse } from 'yaml';
import { PROFILE_DEFAULTS } from '../../domain/agent/profile';
import { readList, selectEntries } from '../../domain/batch/backlog';
import { batchJsonSchema, readBatchFile } from '../../domain/batch/file';
import { agentFor } from '../../domain/batch/item-agent';
import { readyAt, ReadyBy } from '../../domain/batch/ready-by';
import { dependenciesIn } from '../../domain/forge/depends-on';
import { PACKAGE_ROOT } from '../../server/settings';

const list = (items) => readList({ items }, 'acme/shop');

describe('a list', () => {
  test('gets the keys that it lacks, and may name an item by its issue', () => {
    const { entries, findings } = list([
      { issue: '#12' },
      { prompt: 'Añadir the CSV export, at last\nMore', needs: 12 },
      { prompt: '导出', needs: 'totals, #14' },
      { prompt: '报告' },
      { key: 'totals', issue: 'https://forge.test/acme/shop/issues/14' },
      { key: 'item', issue: 'https://forge.test/acme/blog/issues/12' },
    ]);

    expect(findings).toEqual([]);
    expect(entries.map(({ key, needs }) => [key, ...needs])).toEqual([
      ['12'],
      ['anadir-the-csv-export', '12'],
      ['item-2', 'totals', 'totals'],
      ['item-3'],
      ['totals'],
      ['item'],
    ]);
  });

  test.each([
    [[], 'items must list some work'],
    [[{ title: 'Only' }], 'items.0 needs a prompt or an issue'],
    [[{ issue: 'twelve' }], "items.0.issue must be an issue's number"],
    [
      [
        { key: 'totals', prompt: 'a' },
        { prompt: 'b', needs: ['total'] },
      ],
      'items.1.needs.0 names the unknown key "total". Did you mean "totals"?',
    ],
    [
      [
        { key: 1, prompt: 'a' },
        { key: '1', prompt: 'b' },
      ],
      'items.1.key repeats the key 1',
    ],
    [[{ issue: 3 }, { issue: 'https://forge.test/acme/shop/issues/3' }], 'items.1.issue repeats the issue 3'],
    [[{ key: 'a', prompt: 'a', needs: 'a' }], 'items.0.needs has a cycle: a needs a'],
    [
      [
        { key: 'a', prompt: 'a', needs: [2] },
        { issue: 2, needs: ['a'] },
      ],
      'has a cycle: a needs #2 needs a',
    ],
  ])('%j is refused', (items, reason) => {
    expect(list(items).findings.map(({ path, message }) => `${path.join('.')} ${message}`)).toEqual([
      expect.stringContaining(reason),
    ]);
  });

  test('loses what needs a skipped item, unless that is done', () => {
    const skips = { closed: { reason: 'Closed.', isDone: true }, busy: { reason: 'In work.' } };
    const needs = {
      far: ['near'],
      late: ['closed', 'early'],
      closed: ['busy'],
      busy: [],
      near: ['busy'],
      early: [],
    };
    const { entries } = list(Object.entries(needs).map(([key, needs]) => ({ key, needs, prompt: key })));

    const { chosen, skipped } = selectEntries(entries.map((entry) => ({ ...entry, skip: skips[entry.key] })));

    expect(chosen.map(({ key, needs }) => [key, ...needs])).toEqual([['early'], ['late', 'early']]);
    expect(skipped.map(({ key, reason }) => `${key}: ${reason}`)).toEqual([
      'far: It depends on busy, which is skipped.',
      'closed: Closed.',
      'busy: In work.',
      'near: It depends on busy, which is skipped.',
    ]);
  });
});

describe("an item's agent", () => {
  const profile = (name, settings) => ({
    ...PROFILE_DEFAULTS,
    id: `00000000-0000-0000-0000-00000000000${name.length}`,
    name,
    ...settings,
  });
  const profiles = [
    profile('fast', { agent: 'codex', model: 'gpt-5' }),
    profile('signed', { agent: 'codex', provider: 'chatgpt' }),
  ];
  const agentOf = (own, batch, prompt = 'Do it') =>
    agentFor({ own, prompt, path: ['items', 0] }, batch, profiles);

  test("is the batch's, and another takes neither its model nor its profile", () => {
    const batch = { profile: 'fast', model: 'gpt-5-mini', budget: { usd: 40, tokens: 1000 } };

    expect(agentOf({}, {})).toEqual({ agent: 'claude' });
    expect(agentOf({ budget: { usd: 2 } }, batch)).toEqual({
      agent: 'codex',
      model: 'gpt-5-mini',
      profileId: profiles[0].id,
      budget: { usd: 2, tokens: 1000 },
    });
    expect(agentOf({ agent: 'claude' }, batch)).toEqual({ agent: 'claude', budget: { tokens: 1000 } });
    expect(agentOf({ agent: 'command' }, batch)).toEqual({ agent: 'command' });
  });

  test.each([
    [{ agent: 'qwen' }, {}, /^items.0.model: qwen has no default model/],
    [{}, { agent: 'qwen' }, /^model: qwen has no default model/],
    [{ budget: { usd: 1 } }, { agent: 'command' }, /^items.0.budget: the command agent uses no model/],
    [{}, { profile: 'signed', budget: { usd: 1 } }, /^budget: .* no budget can stop them/],
    [{ profile: 'fats' }, {}, /^items.0.profile: .*Did you mean "fast"/],
  ])('%j in a batch with %j is refused', (own, batch, reason) => {
    expect(() => agentOf(own, batch)).toThrow(reason);
  });

  test("never runs an issue's text as a script", () => {
    expect(() => agentOf({}, { agent: 'command' }, '')).toThrow('items.0: needs a prompt');
  });
});

describe('readyBy', () => {
  const EVENING = Date.parse('2027-03-27T21:00:00Z');

  test.each([
    ['7:30', 'UTC', '2027-03-28T07:30'],
    ['07:30', 'Europe/Berlin', '2027-03-28T05:30'],
    ['02:30', 'Europe/Berlin', '2027-03-28T01:30'],
    ['7am', 'Asia/Tokyo', '2027-03-27T22:00'],
    ['11:15 PM', 'America/New_York', '2027-03-28T03:15'],
    ['12am', 'UTC', '2027-03-28T00:00'],
    ['21:00', 'UTC', '2027-03-28T21:00'],
    ['1h 30m', 'Asia/Tokyo', '2027-03-27T22:30'],
    ['2027-03-29T08:00:00+02:00', 'UTC', '2027-03-29T06:00'],
  ])('%s in %s', (text, zone, moment) => {
    expect(readyAt(ReadyBy.parse(text), zone, EVENING)).toBe(`${moment}:00.000Z`);
  });

  test('is refused if it is unclear, has passed or is far away', () => {
    expect(
      ['7', '7.30', '24:00', '7:60', '13pm', 'soon'].filter((text) => ReadyBy.safeParse(text).success),
    ).toEqual([]);
    expect(() => readyAt('2027-03-01T00:00:00Z', 'UTC', EVENING)).toThrow('has passed');
    expect(() => readyAt('99999999999999w', 'UTC', EVENING)).toThrow('within 31 days');
  });
});

describe("an issue's text", () => {
  const HERE = 'https://forge.test/acme/shop';
  const found = (body) =>
    dependenciesIn(body, 'acme/shop', `${HERE}/issues/99`).map(
      ({ kind, number, elsewhere }) => elsewhere ?? (kind === 'issue' ? number : `pull ${number}`),
    );

  test.each([
    ['Depends on #12 and PR #13.', [12, 13]],
    ['This depends on #1, #2 (the totals) and issue #3, but see #4', [1, 2, 3]],
    ['**Blocked by:** Acme/Shop#5\r\nDepends-On: #6', [5, 6]],
    ['## Depends on\r\n\r\n- [x] #1 totals\r\n- [ ] #2\r\n\r\nSee also\r\n- #3', [1, 2]],
    [`Depends on [the totals](${HERE}/issues/7) and ${HERE}/pull/8`, [7, 'pull 8']],
    [
      'Depends on acme/lib#3, https://other.test/acme/shop/issues/4 & !5',
      ['acme/lib#3', 'https://other.test/acme/shop/issues/4', 'pull 5'],
    ],
    ['Dependent on #1/#2. Blocked on both #3 and [#4]. It depends upon - #5', [1, 2, 3, 4, 5]],
    ['Depends on:\n- The totals (#1)\n- A review\n- [ ] Rates: acme/lib#2\n\nSee #3', [1, 'acme/lib#2']],
    ['### Dependencies\r\n\r\n1. #1\r\n\r\n**Blockers:** #2\r\n\r\nRequires #3', [1, 2, 3]],
    ['Dependencies: none\n- #1\n\nDependencies are updated in #2. The form requires #3 pencils', []],
    ['Depends on https://docs.test/api/v2', []],
    ['The total depends on the rate in #3', []],
    ['It no longer depends on #1, and is not blocked by #2. #4 depends on #3.', []],
    [
      '<!-- Depends on #1 -->\n```\nDepends on #2\n```\n> Depends on #3\n~~Depends on #4~~\nDepends on #5',
      [5],
    ],
  ])('%j', (body, references) => {
    expect(found(body)).toEqual(references);
  });
});

describe('a file', () => {
  const errorsIn = (source) =>
    readBatchFile(source).errors.map(({ line, field, message }) => `${line}: ${field} ${message}`);

  test('is read as people type it', () => {
    const source = `\uFEFFtitle: 2027\r\nreadyBy: 7:30 \r\nverify: { test: true }\r\nitems:\r\n  - { key: 1.10, issue: 12 }\r\n  - prompt: true # a script\r\n    needs: 1.10\r\n`;

    expect(readBatchFile(source).batch).toEqual({
      ...{ title: '2027', readyBy: '7:30', verify: { test: 'true' } },
      items: [
        { key: '1.10', issue: 12 },
        { prompt: 'true', needs: '1.10' },
      ],
    });
  });

  test('has each of its faults named by its line', () => {
    expect(
      errorsIn(
        'budget: 40\nreadyBy: 7.30\nitems:\n  - issue: [12]\n  - Add an export\n  - { promt: a }\n  - { key: a b, prompt: a }',
      ),
    ).toEqual([
      '1: budget must have a unit, as in { usd: 40 }',
      '2: readyBy must be a time of day, such as 07:30, or a duration, such as 8h',
      expect.stringMatching(/^4: items.0.issue must be an issue's number/),
      expect.stringMatching(/^5: items.1 must be a map, such as/),
      '6: items.2.promt is not a known key. Did you mean "prompt"?',
      expect.stringMatching(/^7: items.3.key must hold only letters/),
    ]);
    expect(errorsIn('items:\n  - issue: #12')).toEqual([expect.stringMatching(/^2: .* cuts at `#`/)]);
    expect(errorsIn('- issue: 12')).toEqual([expect.stringContaining('with the list under `items:`')]);
  });

  test('that is given as an example is valid, for editors too', () => {
    const source = readFileSync(join(PACKAGE_ROOT, 'examples/batches/backlog.yaml'), 'utf8');
    const fits = new Ajv({ strict: false, logger: false }).compile(batchJsonSchema());

    expect(readList(readBatchFile(source).batch, 'acme/shop').findings).toEqual([]);
    expect([fits(parse(source)), fits({ items: [{ promt: 'a' }] })]).toEqual([true, false]);
  });
});
