import { SONNET } from '../support/claude';
import { bash, say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { sh, startWorkflow } from '../support/workflow';
import {
  button,
  choose,
  expectAccessible,
  field,
  lists,
  PHONE,
  press,
  shows,
  started,
  useBrowser,
} from './browser';

const { open } = useBrowser();
let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const TOTALS = Array.from(
  { length: 80 },
  (_, index) => `export const rate${index + 1} = ${index + 1};\n`,
).join('');
const svg = (width) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="30"><circle cx="15" cy="15" r="12" fill="teal"/><script>localStorage.ran = 1</script></svg>\n`;
const DOT =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

const shop = () =>
  api.project(
    makeRepo({
      'src/shop/totals.ts': TOTALS,
      'notes.txt': 'one\ntwo\n',
      'logo.svg': svg(30),
      '.gitattributes': 'schema.* linguist-generated\n',
    }).path,
  );
const ask = 'review: { kind: human, next: { approve: done, rework: edit } }\n      done: { kind: end }';
const WITH_AGENT = `
      edit: { kind: agent, agent: claude, model: ${SONNET.model}, prompt: Raise a rate., maxVisits: 2, next: review }
      ${ask}`;
const fileOf = (page, path) => page.locator('.card', { has: field(page, `Viewed ${path}`) }).last();
const line = (within, number) => button(within, `Add a comment on line ${number}`);
const changed = (within) => within.locator('.diff-code-insert, .diff-code-delete');

const rateModel = () =>
  scriptedModel(api, ({ prompt }) =>
    prompt.includes('Review comment')
      ? [bash("sed -i 's/= 400/= 4 * CENTS/' src/shop/totals.ts"), say('I **named** the factor.')]
      : [bash("sed -i 's/= 40;/= 400;/' src/shop/totals.ts; echo three >> notes.txt"), say('Done.')],
  );

test('comments are drafted, reach the agent with their lines, and meet its answer at the second look', async () => {
  await using model = await rateModel();
  const run = await startWorkflow(api, WITH_AGENT, { project: await shop() });
  await run.at('review');
  const page = await open(api, '/approvals');
  const totals = fileOf(page, 'src/shop/totals.ts');
  await lists(totals.locator('.diff-code-insert [data-token~=keyword]'), ['export', 'const']);

  await line(totals, 39).hover();
  await page.mouse.down();
  await line(totals, 40).hover();
  await page.mouse.up();
  await page.keyboard.type('Name the factor.');
  await press(totals, 'Show more lines above');
  await line(totals, 17).focus();
  for (const key of ['ArrowDown', 'Shift+ArrowDown', 'Shift+ArrowDown', 'Enter']) {
    await page.keyboard.press(key);
  }
  await page.keyboard.type('These too?');
  await page.keyboard.press('Escape');
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  await field(totals, 'Comment on line 21').waitFor();
  await line(totals, '40 before the change').click();
  await page.keyboard.type('This was right.');
  await field(page, 'Viewed notes.txt').check();
  await field(page, 'Viewed src/shop/totals.ts').check();
  await lists(changed(page), []);

  await page.reload();
  await shows(page, 'With your choice: 3 comments on lines');
  expect(await field(page, 'Comment on lines 18 to 20').inputValue()).toBe('These too?');
  await page.getByRole('link', { name: 'totals.ts' }).click();
  await lists(changed(page), ['export const rate40 = 40;', 'export const rate40 = 400;']);
  await expectAccessible(page);
  await press(page, 'Rework');
  await shows(page, 'admin chose rework');
  await shows(page, 'admin on lines 39 to 40');
  await press(page, 'Clear decided');

  await lists(changed(page), ['export const rate40 = 400;', 'export const rate40 = 4 * CENTS;']);
  for (const told of [
    'lines 39 to 40:\n```\nexport const rate39 = 39;\nexport const rate40 = 400;\n```\nName the factor.',
    'lines 18 to 20:\n```\nexport const rate18 = 18;',
    'line 40 before the change:\n```\nexport const rate40 = 40;\n```\nThis was right.',
  ]) {
    expect(model.userText(-1)).toContain(told);
  }
  await shows(field(page, 'Earlier review'), 'I named the factor.');
  await shows(page.locator('.diff-widget'), 'Name the factor.');
  await shows(page, 'These too?');
  await expectAccessible(page);

  await choose(page, 'All changes');
  await shows(page, '1 of 2 files viewed');
  await lists(changed(page), ['export const rate40 = 40;', 'export const rate40 = 4 * CENTS;']);
  await run.cancel();
});

test("comments on a task's work go with a message, and are shown beside its follow-up's changes", async () => {
  await using model = await rateModel();
  const run = await api.start('Raise a rate.', { ...SONNET, project: await shop() });
  await run.finished();
  const page = await open(api, `/runs/${run.id}?view=changes`);

  await line(page, 40).click();
  await page.keyboard.type('Name the factor.');
  await (await started(page, api, () => press(page, 'Send'))).finished();
  expect(model.userText(-1)).toContain('line 40:\n```\nexport const rate40 = 400;\n```\nName the factor.');

  await choose(page, 'Changes');
  await choose(page, 'Split');
  await shows(page.locator('.diff-widget'), 'Name the factor.');
  await shows(field(page, 'Earlier review'), 'I named the factor.');
});

test("the approval of a workflow's follow-up is a second look too", async () => {
  await using model = await rateModel();
  const run = await startWorkflow(api, WITH_AGENT, { project: await shop() });
  await run.decide('review', 'approve');
  await run.finished();
  const comments = [{ path: 'src/shop/totals.ts', line: 40, body: 'Name the factor.' }];
  const { runId } = await api.post(`/runs/${run.id}/messages`, { text: 'One more thing.', comments });
  const page = await open(api, '/approvals');

  await lists(changed(page), ['export const rate40 = 400;', 'export const rate40 = 4 * CENTS;']);
  expect(model.userText(-1)).toContain('export const rate40 = 400;');
  await shows(field(page, 'Earlier review'), 'One more thing.');
  await shows(field(page, 'Earlier review'), 'I named the factor.');
  await shows(page.locator('.diff-widget'), 'Name the factor.');
  await api.post(`/runs/${(await api.get(`/runs/${runId}`)).rootRunId}/cancel`);
});

test('on a phone, two taps make a range, images are shown, and a lockfile is folded', async () => {
  const script = String.raw`
    printf 'one\r\ntwo\r\nthree' > notes.txt
    sed -i 's/width="30"/width="60"/' logo.svg
    echo ${DOT} | base64 -d > dot.png
    echo '{}' | tee package-lock.json > schema.json
    echo 'notes.txt linguist-generated' >> .gitattributes`;
  const run = await startWorkflow(
    api,
    `\n      edit: ${sh(script, 'maxVisits: 2, next: review')}\n      ${ask}`,
    {
      project: await shop(),
    },
  );
  const { id } = await run.at('review');
  const page = await open(api, '/approvals', PHONE);
  const notes = fileOf(page, 'notes.txt');

  await lists(page.locator('figcaption'), ['After · 1 × 1', 'Before · 30 × 30', 'After · 60 × 30']);
  await page.getByRole('button', { name: /^package-lock.json added lockfile/, expanded: false }).waitFor();
  await page.getByRole('button', { name: /^schema.json added generated/, expanded: false }).waitFor();
  await page
    .getByRole('button', { name: /^notes.txt line endings changed no final newline/, expanded: true })
    .waitFor();
  const marks = await changed(notes).evaluateAll((all) =>
    all.map((cell) => getComputedStyle(cell, '::after').content),
  );
  expect(marks).toEqual(['"LF"', '"LF"', '"CRLF"', '"CRLF"', '"No newline at the end"']);

  await line(notes, 1).tap();
  await line(notes, 3).tap();
  await field(notes, 'Comment on lines 1 to 3').fill('Keep LF.');
  await expectAccessible(page);
  await press(page, 'Approve');
  await shows(page, 'admin chose approve');
  expect((await api.get(`/runs/${id}`)).output.comments).toEqual([
    { path: 'notes.txt', line: 1, endLine: 3, body: 'Keep LF.', quote: 'one\ntwo\nthree' },
  ]);

  const { headers } = await api.send('GET', `/runs/${id}/file?path=logo.svg`);
  expect(headers.get('content-disposition')).toMatch(/^attachment/);
  expect(headers.get('content-security-policy')).toMatch(/^sandbox;/);
  expect(await page.evaluate(() => localStorage.ran)).toBeUndefined();
});

test('a hunk that no test needs is marked', async () => {
  const project = await api.project(makeRepo({ 'a.js': 'exports.a = 1;\n', 'b.js': '// b\n' }).path);
  const script = `
    echo 'exports.a = 2;' > a.js; echo 'exports.b = 2;' >> b.js
    echo "require('assert').equal(require('./a').a, 2);" > a.test.js`;
  const nodes = `
      edit: ${sh(script, 'maxVisits: 2, next: proof')}
      proof: { kind: gate, prove: node --test, hunks: 5m, next: review }
      ${ask}`;
  const run = await startWorkflow(api, nodes, { project });
  await run.at('review');
  const page = await open(api, '/approvals');

  await lists(page.locator('.untested .diff-code'), ['exports.b = 2;']);
  await shows(fileOf(page, 'b.js'), 'Untested: the tests pass without the change at line 2');
  await run.cancel();
});

test('a diff of 3,000 files and 50,000 lines is drawn a part at a time', async () => {
  const run = await api.start(
    'mkdir many; for n in $(seq 3000); do echo "let a = $n" > many/$n.js; done; seq -f \'let b = %g;\' 50000 > a.js',
  );
  await run.finished();
  const page = await open(api, `/runs/${run.id}?view=changes`);
  await shows(page, '0 of 3001 files viewed');
  await button(page, 'Show more of 2901 files').waitFor();
  expect(await page.locator('*').count()).toBeLessThan(7000);

  await field(page, 'Filter the files').fill('many/2999');
  await lists(changed(page), ['let a = 2999']);
  await field(page, 'Filter the files').fill('a.js');
  await page.getByRole('link', { name: 'a.js' }).click();
  await button(page, 'Show more of 48000 lines').waitFor();
  await until('the colours', () => page.locator('[data-token~=keyword]').count());
  expect(await changed(page).count()).toBe(2000);
});
