import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { signInLink } from '../../cli/stack/sign-in-link';
import { say, scriptedModel } from '../support/model';
import { join, newEmail, newToken, PASSWORD, ticketOf } from '../support/people';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { storeRuns } from '../support/usage';
import { startWorkflow } from '../support/workflow';
import {
  button,
  choose,
  expectAccessible,
  fact,
  field,
  lists,
  PHONE,
  press,
  shows,
  useBrowser,
} from './browser';

const { open, visit } = useBrowser();
let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const cli = async (...args) => (await stack.cli(args, { env: { RUNTREE_TOKEN: api.token } })).stdout;

describe('a pick among models', () => {
  let run, pick;
  beforeEach(async () => {
    run = await startWorkflow(
      api,
      `
      plan: { kind: gate, if: 'true', next: candidates }
      candidates:
        kind: workflow
        each: [haiku, sonnet, opus]
        nodes: { check: { kind: gate, if: item != 'haiku' } }
        pick: { human: { message: Which? } }`,
    );
    pick = await run.at('pick');
  });

  test("shows the earlier work's own cost and the branch that failed, and the choice keeps its name", async () => {
    const spend = (id, usd) => stack.sql('UPDATE runs SET total_cost_usd = $2 WHERE id = $1', [id, usd]);
    await spend(run.id, 7);
    for (const [node, usd] of Object.entries({ plan: 1, candidates: 6, 0: 2, 1: 4 })) {
      await spend((await run.node(node)).id, usd);
    }
    const page = await open(api, '/approvals');

    await lists(field(page, 'Earlier work').locator('dt:text-is("Cost") + dd'), ['$1.00']);
    await shows(page, /haiku failed \(\$2\.00\), so it cannot be picked\. \w/);
    await expectAccessible(page);
    expect(await cli('approvals')).toContain('1 (sonnet): runtree diff');
    await press(page, 'Pick sonnet');
    await shows(page, 'admin chose sonnet');

    await page.goto(`/runs/${pick.id}`);
    await lists(fact(page, 'Decision'), ['admin chose sonnet']);
    await shows(page.getByRole('log'), 'admin chose sonnet');
    await page.goto(`/runs/${run.id}`);
    await shows(page.locator(`#step-${pick.id}`), 'sonnet');
    expect(await api.get(`/runs/${pick.id}`)).toMatchObject({ outcome: '1' });
  });

  test("has its branches in order in the topology, and their whole names in a phone's waterfall", async () => {
    const page = await open(api, `/runs/${run.id}?view=waterfall&topology=on`);
    const tops = [];
    for (const hasText of ['haiku', 'sonnet', 'opus']) {
      tops.push((await page.locator('.react-flow__node', { hasText }).boundingBox()).y);
    }
    expect(tops).toEqual(tops.toSorted((a, b) => a - b));
    await press(page, 'Topology');
    await shows(page.getByRole('tree'), 'opus');

    const phone = await open(api, `/runs/${run.id}?view=waterfall`, PHONE);
    await shows(phone.getByRole('tree'), 'sonnet');
    await phone.getByRole('tree').scrollIntoViewIfNeeded();
    const cut = await phone
      .locator('[role=treeitem][aria-level="3"] .truncate')
      .evaluateAll((names) => names.map((name) => name.scrollWidth > name.clientWidth));
    expect(new Set(cut)).toEqual(new Set([false]));
    await expectAccessible(phone);
    await run.cancel();
  });
});

describe('usage', () => {
  test('lists the model that was billed, and not its alias', async () => {
    await using model = await scriptedModel(api, [say('Done')]);
    await (await api.start('Go', { agent: 'claude', model: 'sonnet' })).finished();
    const billed = model.requests.at(-1).model;

    const page = await open(api, '/usage');

    expect(billed).toMatch(/^claude-sonnet-/);
    await lists(field(page, 'By model').getByRole('rowheader'), [billed]);
  });

  test('has the months that budgets count, a range, and CSV in which text stays text', async () => {
    const project = await api.project(undefined, { name: '=SUM(1,2) "größe"', monthlyBudgetUsd: 5 });
    const now = new Date();
    const [lastMonth, thisMonth] = [-1, 0].map((n) => Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + n));
    const [first, last] = [lastMonth, thisMonth - 1].map((at) => new Date(at).toISOString().slice(0, 10));
    await storeRuns(stack, api, project, [
      { usd: 1, at: lastMonth - 1 },
      { usd: 2, at: lastMonth, model: 'two\nlines' },
      { usd: 4, at: thisMonth - 1, model: '\x01=a;=1' },
      { usd: 0.5, at: thisMonth },
    ]);
    await stack.sql('INSERT INTO spending (project_id, month, usd) VALUES ($1, $2, 6), ($1, $3, 0.5)', [
      project.id,
      first.slice(0, 7),
      now.toISOString().slice(0, 7),
    ]);
    const page = await open(api, '/usage', { timezoneId: 'Asia/Tokyo' });
    const costs = (usd) => lists(field(page, 'Totals').locator('dt:text-is("Cost") + dd'), [usd]);

    await choose(page, 'This month');
    await costs('$0.50');
    await shows(field(page, 'Budgets'), '$0.50 of $5.00, $4.50 left');
    await choose(page, 'Last month');
    await costs('$6.00');
    await shows(field(page, 'Budgets'), '$6.00 of $5.00, used up');

    const download = page.waitForEvent('download');
    await page.getByRole('link', { name: 'Download CSV' }).click();
    const csv = await readFile(await (await download).path(), 'utf8');
    expect((await download).suggestedFilename()).toBe(`usage-${first}-to-${last}.csv`);
    expect(csv).toMatch(/^\uFEFFfrom,to,timezone,grouping,name,runs,/);
    expect(csv).toContain(
      `\n${first},${last},UTC,project,"'=SUM(1,2) ""größe""",2,2,0,1,60000,2000,6,3,0,5,0,2,0,0,0,\n`,
    );
    expect(csv).toContain(',model,"two\nlines",1,');
    expect(csv).toContain(`,model,"'=a;=1",1,`);
    expect(await cli('usage', '--month=last', '--csv', '--by', 'agent', 'model', 'project', 'day')).toBe(csv);
    expect(await cli('usage', '--month=last')).toContain('$6.00 of $5.00, used up');

    // A range has the days of the reader's own time zone.
    await choose(page, 'Range');
    await costs('$3.00');
    await shows(field(page, 'Budgets'), 'used up');
    await field(page, 'To').fill(now.toISOString().slice(0, 10));
    await costs('$7.50');
    await expectAccessible(page);
    const phone = await open(api, `/usage?from=${first}&to=${last}`, PHONE);
    await shows(phone, 'By agent');
    await expectAccessible(phone);
  });
});

test("a link into another of one's workspaces offers to switch, and tells nobody else of it", async () => {
  const id = randomUUID();
  const project = await api.project();
  await storeRuns(stack, api, project, [{ id }]);
  const { taskId } = await api.get(`/runs/${id}`);
  const { name } = (await api.get('/me')).workspace;
  const home = await stack.newWorkspace();
  const [ann, bob] = [await join(home, 'ann', 'viewer'), await join(home, 'bob')];
  await join(api, 'ann', 'viewer', ann.email);
  const as = ({ email }, path) => visit(api.url + path, { ...PHONE, signIn: { email, password: PASSWORD } });

  const page = await as(ann, '/runs');
  await button(page, `Workspace: ${(await home.get('/me')).workspace.name}`).waitFor();
  for (const path of [
    `/tasks/${taskId}`,
    `/usage?projectId=${project.id}`,
    `/runs/${id.slice(0, 8)}?view=events`,
  ]) {
    await page.goto(path);
    await button(page, `Switch to ${name}`).waitFor();
  }
  await expectAccessible(page);
  await press(page, `Switch to ${name}`);
  await button(page, `Workspace: ${name}`).waitFor();
  await page.waitForURL(`/runs/${id}?view=events`);

  const outsider = await as(bob, `/runs/${id}`);
  await shows(outsider, `There is no run ${id} in this workspace.`);
  for (const asker of [bob, await newToken(ann)]) {
    expect((await asker.get(`/workspaces?holding=${id}`)).items).toEqual([]);
  }
});

test('a short id finds its run in the search and in the address, or says that it is ambiguous', async () => {
  const [single, twin] = [randomUUID(), randomUUID()];
  const twins = [twin, twin.slice(0, 8) + randomUUID().slice(8)];
  await storeRuns(
    stack,
    api,
    await api.project(),
    [single, ...twins].map((id) => ({ id })),
  );
  const page = await open(api, '/runs');
  const finds = (ids) =>
    until(`the runs ${ids}`, async () => {
      const shown = await page
        .locator('[data-run]')
        .evaluateAll((rows) => rows.map((row) => row.dataset.run));
      return String(shown.toSorted()) === String(ids.toSorted());
    });

  await field(page, 'Search runs').fill(single.slice(0, 8).toUpperCase());
  await finds([single]);
  await field(page, 'Search runs').fill(twin.slice(0, 8));
  await finds(twins);
  await shows(page, 'More than one run has an id that starts with');

  await page.goto(`/runs/${twin.slice(0, 8)}`);
  await shows(page, 'More than one run has an id that starts with');
  await page.getByRole('link', { name: twin }).click();
  await page.waitForURL(`/runs/${twin}`);
  await page.goto(`/runs/${single.slice(0, 8)}`);
  await page.waitForURL(`/runs/${single}`);
  const { taskId } = await api.get(`/runs/${single}`);
  await page.goto(`/tasks/${taskId.slice(0, 8)}`);
  await page.waitForURL(`/tasks/${taskId}`);
  await page.goto('/runs/00000000');
  await shows(page, 'No run in this workspace has an id that starts with 00000000.');
});

test('the log keeps its place when the verbosity changes', async () => {
  const run = await startWorkflow(api, "\n  check: { kind: gate, if: 'true' }");
  await run.finished();
  const { id } = await run.node('check');
  await stack.sql(
    `INSERT INTO events (run_id, seq, at, type, text, data)
     SELECT $1, n, now(), CASE WHEN n % 4 = 0 THEN 'output' ELSE 'reasoning' END, 'line ' || n, '{}'
     FROM generate_series(100, 4000) AS n`,
    [id],
  );
  const page = await open(api, `/runs/${id}`);
  const log = page.getByRole('log');
  const topLine = () =>
    log.evaluate((box) => {
      const { x, y } = box.getBoundingClientRect();
      return Number(
        /line (\d+)/.exec(document.elementFromPoint(x + 200, y + 10).closest('[data-event]')?.innerText)?.[1],
      );
    });
  await shows(log, 'line 4000');
  await log.hover();
  await page.mouse.wheel(0, -9000);
  await button(page, 'Follow the tail').waitFor();
  const place = await until('the middle of the log', async () => (await topLine()) < 2500 && topLine());

  for (const [levels, count] of [
    [['Verbose'], /^3,9\d\d shown/],
    [['Quiet', 'Normal'], /^9\d\d shown/],
  ]) {
    for (const level of levels) await choose(page, level);
    await shows(page, count);
    await until(`line ${place} at the top`, async () => (await topLine()) === place, 20);
  }
  await press(page, 'Follow the tail');
  await choose(page, 'Verbose');
  await shows(log, 'line 3999');
});

test('a used link leads on into the app for someone who is signed in', async () => {
  const link = await signInLink(stack.record.databaseUrl, api.url);
  const page = await visit(link);
  await page.waitForURL('/today');
  await page.goto(link);
  await page.waitForURL('/today');
  await shows(await visit(link), 'This link has been used');

  const invitation = await api.post('/invitations', { name: 'ann', email: newEmail() });
  const ann = await visit(invitation.link, {
    signIn: { invitation: ticketOf(invitation), password: PASSWORD },
  });
  await ann.getByRole('link', { name: 'Continue as ann' }).click();
  await ann.waitForURL('/today');
});
