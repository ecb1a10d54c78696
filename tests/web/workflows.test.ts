import { flatten } from '../../domain/run/tree';
import { readPatch } from '../../web/diff/patch';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { sh, startWorkflow, workflowHandle } from '../support/workflow';
import {
  button,
  choose,
  expectAccessible,
  fact,
  field,
  lists,
  paramsOf,
  PHONE,
  press,
  shows,
  started,
  submit,
  useBrowser,
} from './browser';

const { open } = useBrowser();
let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const barOf = (page, step, state) => page.locator(`#step-${step.id} [data-bar=${state}]`).boundingBox();
const gatesOf = (within) => within.locator('dt:text-is("Gates") + dd li');
const durationOf = ({ startedAt, finishedAt }) => Date.parse(finishedAt) - Date.parse(startedAt);

describe('a finished workflow', () => {
  let owner, run;
  beforeAll(async () => {
    owner = await stack.newWorkspace();
    run = await startWorkflow(
      owner,
      `
  count: { kind: gate, if: nodes.count.visits == 1, maxVisits: 2, next: { succeeded: both, failed: count } }
  both:
    kind: workflow
    parallel:
      edit: ${sh('echo editing; echo b > a.txt')}
      soak: { kind: gate, wait: 1s }
    next: review
  review: { kind: human, next: { approve: done, reject: done } }
  done: { kind: end }`,
      { head: 'budget: { usd: 5 }' },
    );
    await run.decide('review', 'approve');
    await run.finished();
  });

  test('has bars as wide as its steps were long, and placed where they began', async () => {
    const page = await open(owner, `/runs/${run.id}?view=waterfall`);
    const [root, ...steps] = flatten(await run.tree());
    const whole = await barOf(page, root, 'active');
    const pixels = (ms) => (ms * whole.width) / durationOf(root);

    expect(whole.width).toBeGreaterThan(600);
    expect(steps).toHaveLength(7);
    for (const step of steps) {
      const { x, width } = await barOf(page, step, 'active');
      expect(width).toBeCloseTo(Math.max(pixels(durationOf(step)), 2), 0);
      expect(x - whole.x).toBeCloseTo(pixels(Date.parse(step.startedAt) - Date.parse(root.startedAt)), 0);
    }
    const [edit, soak] = [await run.node('edit'), await run.node('soak')];
    expect((await barOf(page, edit, 'queued')).width).toBeCloseTo(pixels(edit.queuedMs), 0);
    expect((await barOf(page, soak, 'waiting')).width).toBeCloseTo(pixels(durationOf(soak)), 0);
    expect(await page.locator(`#step-${edit.id} [data-bar=waiting]`).count()).toBe(0);
    expect(await page.locator(`#step-${edit.id}`).getAttribute('aria-level')).toBe('3');
    await expectAccessible(page);
  });

  test('keeps its view, step and pane over a reload, and is read by keyboard', async () => {
    const page = await open(owner, `/runs/${run.id}`);
    const inspector = page.getByRole('complementary');
    const edit = await run.node('edit');
    await lists(page.getByRole('radio'), ['Tree', 'Waterfall', 'Changes']);
    await lists(fact(page, 'Cost'), ['$0.00 of $5.00']);
    await page.getByRole('treeitem').nth(1).click();
    await choose(page, 'Attempts');
    await lists(inspector.getByText(/^visit/), ['visit 1', 'visit 2']);
    await expectAccessible(page);

    await choose(page, 'Waterfall');
    await page.locator('[role=tree]:has([data-bar])').focus();
    for (const step of [await run.node('count'), await run.node('both'), edit]) {
      await page.keyboard.press('ArrowDown');
      await page.locator(`#step-${step.id}[aria-selected=true]`).waitFor();
    }
    await choose(page, 'Logs');
    await page.reload();

    await shows(inspector.getByRole('log'), 'editing');
    expect(paramsOf(page)).toEqual({ view: 'waterfall', step: edit.id, pane: 'logs' });
    await choose(page, 'Input');
    await shows(inspector, 'echo editing; echo b > a.txt');
    await choose(page, 'Output');
    await lists(inspector.locator('.diff-code'), ['a', 'b']);

    await press(page, 'Close the inspector');
    await press(page, 'Topology');
    await page.locator('.react-flow__node', { hasText: 'review' }).getByRole('button').click();
    await shows(inspector, 'Decided by');
    await expectAccessible(page);
    await press(page, 'Close the inspector');
    await until('four arrows', async () => (await page.locator('.react-flow__edge').count()) === 4);
  });

  test('is replayed from a step, reusing those before it', async () => {
    const page = await open(owner, `/runs/${run.id}?step=${(await run.node('review')).id}`);
    await press(page, 'Replay from here');
    const replay = workflowHandle(owner, await started(page, owner, () => submit(page, 'Replay')));

    await page.getByRole('link', { name: 'Review and decide' }).waitFor();
    await lists(page.getByText('reused', { exact: true }), ['reused', 'reused', 'reused']);
    await page.getByRole('link', { name: 'Review and decide' }).click();
    await lists(gatesOf(page.getByRole('article')), [
      'count (on another commit)',
      'soak (on another commit)',
    ]);
    expect((await replay.cancel()).replayOfRunId).toBe(run.id);
  });

  test('shows a short step beside an approval of three days, by folding and by zoom', async () => {
    const [review, edit] = [await run.node('review'), await run.node('edit')];
    // A trigger forbids changing a finished run, and does not fire for a replica.
    await stack.sql(`SET session_replication_role = replica;
      UPDATE runs SET finished_at = finished_at + '3 days' WHERE id IN ('${run.id}', '${review.id}')`);
    const page = await open(owner, `/runs/${run.id}?view=waterfall&step=${edit.id}`);
    const widthOfEdit = async () => (await barOf(page, edit, 'active')).width;
    expect(await widthOfEdit()).toBe(2);

    await press(page, 'Zoom to the step');
    await until('the zoom to widen it', async () => (await widthOfEdit()) > 100);
    await press(page, 'Show everything');
    await until('it to be thin again', async () => (await widthOfEdit()) === 2);
    await press(page, 'Fold waits');
    await until('the fold to widen it', async () => (await widthOfEdit()) > 50);
  });
});

test('an approval arrives on a phone with its diff, gates and commit, and is decided with a comment', async () => {
  const page = await open(api, '/approvals', PHONE);
  await shows(page, 'Nothing waits for you');
  const run = await startWorkflow(
    api,
    `
  edit: ${sh('echo b > a.txt', 'next: check')}
  check: { kind: gate, if: 'true', next: review }
  review: { kind: human, message: Ship it?, next: { approve: ship, reject: ship } }
  ship: { kind: end }`,
  );
  const card = page.getByRole('article');
  await shows(card, 'Ship it?');

  await lists(card.locator('.diff-code'), ['a', 'b']);
  await shows(card, (await run.at('review')).commit.slice(0, 8));
  await card.getByRole('link', { name: 'Succeeded check' }).waitFor();
  await expectAccessible(page);
  await field(card, 'Comment').fill('Good <enough>');
  await press(card, 'Approve');

  await shows(page, 'Nothing waits for you');
  expect(await run.node('review')).toMatchObject({ outcome: 'approve', comment: 'Good <enough>' });
});

test('the second click of a double click does not decide the next approval', async () => {
  const nodes = '\n  ask: { kind: human, next: { approve: done, reject: done } }\n  done: { kind: end }';
  const project = await api.project();
  await (await startWorkflow(api, nodes, { project })).at('ask');
  const next = await startWorkflow(api, nodes, { project });
  const page = await open(api, '/approvals');
  await lists(page.getByText('No files changed.'), ['No files changed.', 'No files changed.']);

  await button(page, 'Approve').first().click();
  await lists(button(page, 'Approve'), ['Approve']);
  await button(page, 'Approve').hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await press(page, 'Reject');

  expect((await next.at('ask', 'succeeded')).outcome).toBe('reject');
});

test('approvals in branches are named by them, and show no gate of another branch', async () => {
  const run = await startWorkflow(
    api,
    `
  first: { kind: gate, if: 'true', next: all }
  all:
    kind: workflow
    each: [api, web]
    nodes:
      check: { kind: gate, if: item == 'api', next: { succeeded: ask, failed: ask } }
      ask: { kind: human, next: { approve: done, reject: done } }
      done: { kind: end }`,
  );
  const page = await open(api, '/approvals');
  for (const [item, status] of [
    ['api', 'Succeeded'],
    ['web', 'Failed'],
  ]) {
    const card = page.getByRole('article', { name: `/ ${item} / ask` });
    await lists(gatesOf(card), ['first', 'check']);
    await card.getByRole('link', { name: `${status} check` }).waitFor();
  }
  await run.cancel();
});

test('a diff tells links and submodules from files, and spells out hidden characters', async () => {
  const run = await api.start(String.raw`
    ln -s a.txt link
    printf 'a\rb\033\342\200\256\tc\r\n' > a.txt
    touch "$(printf 'x\342\200\256y')"`);
  await run.finished();
  const page = await open(api, `/runs/${run.id}?view=changes`);

  await lists(page.locator('.diff-code-insert:has(mark)'), ['aU+000DbU+001BU+202E\tc']);
  for (const name of [/^link added symlink/, /^x ?U\+202E ?y/]) {
    await page.getByRole('button', { name }).waitFor();
  }
  // A sandbox turns a new repository into plain files, so this one is read without a run.
  const [moved] = readPatch('diff --git a/sub b/sub\nindex 1a2b..3c4d 160000\n');
  expect(moved.notes).toEqual(['submodule']);
});

test('the candidates of a pick stand side by side below the earlier work, and the chosen one goes on', async () => {
  const run = await startWorkflow(
    api,
    `
  prep: ${sh('echo E > earlier.txt', 'next: early')}
  early: { kind: gate, if: 'true', next: best }
  best:
    kind: workflow
    parallel:
      left: { kind: workflow, nodes: { write: ${sh('echo L > l.txt', 'next: own')}, own: { kind: gate, if: 'true' } } }
      right: ${sh('echo R > r.txt')}
    pick: { human: { message: Which? } }`,
  );
  const { id: fromRunId } = await run.at('pick');
  await run.cancel();
  const replay = await run.replay({ fromRunId });
  const page = await open(api, '/approvals');
  const earlier = page.getByRole('region', { name: 'Earlier work' });
  await lists(earlier.locator('.diff-code'), ['E']);
  await lists(gatesOf(earlier), ['early']);
  const [left, right] = ['left', 'right'].map((key) =>
    page.getByRole('region', { name: `Candidate ${key}` }),
  );
  await lists(left.locator('.diff-code'), ['L']);
  await lists(right.locator('.diff-code'), ['R']);
  await lists(gatesOf(left), ['own']);
  expect((await left.boundingBox()).y).toBe((await right.boundingBox()).y);

  await press(page, 'Pick right');
  expect((await replay.finished()).commit).toBe((await run.node('right')).commit);
});

test('the editor shows errors in place and a live graph, keeps versions, and starts from the inputs', async () => {
  await api.project();
  const source = (next) => `name: counter
inputs: { times: { type: integer }, mood: { type: string, enum: [calm, loud], default: calm } }
nodes: {
  check: { kind: gate, if: inputs.times > 1, next: ${next} },
  done: { kind: end, message: '\${{ inputs.mood }}' } }`;
  const page = await open(api, '/workflows');
  await page.getByRole('link', { name: 'Start from an example' }).click();
  const paste = async (text) => {
    await field(page, 'Workflow source').press('ControlOrMeta+a');
    await field(page, 'Workflow source').evaluate((editor, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData('text/plain', text);
      editor.dispatchEvent(new ClipboardEvent('paste', { clipboardData }));
    }, text);
  };
  const problems = page.getByRole('status', { name: 'Problems' });
  const boxes = page.locator('.react-flow__node .font-medium');
  await lists(boxes, ['fix', 'test', 'review', 'keep', 'drop']);

  await paste(source('dnoe'));
  await shows(problems, /Line 4.*dnoe/);
  expect(await page.locator('.cm-line:has(.cm-lintRange-error)').first().innerText()).toContain('dnoe');
  await expectAccessible(page);
  await paste(source('done'));
  await lists(boxes, ['check', 'done']);
  await press(page, 'Save');
  await page.waitForURL(/workflows\/[\da-f-]{36}/);
  await field(page, 'Version').waitFor();
  await paste(`# Second\n${source('done')}`);
  await button(page, 'Save as v2').waitFor();
  await api.post('/workflows', { source: `# Another's\n${source('done')}` });
  await shows(page.getByRole('note'), /began from v1.*v2/);
  await page.reload();
  await shows(page.getByRole('note'), /began from v1.*v2/);
  await press(page, 'Save as v3');
  await page.getByRole('note').waitFor({ state: 'detached' });
  await field(page, 'Version').selectOption('1');
  await lists(page.locator('.cm-line').first(), ['name: counter']);

  await page.getByRole('link', { name: 'Workflows' }).click();
  await page.getByRole('list', { name: 'Workflows' }).waitFor();
  await expectAccessible(page);
  await press(page, 'Run');
  const run = await started(page, api, () => submit(page, 'Start', { times: '3', mood: 'loud' }));
  expect(await run.finished()).toMatchObject({
    message: 'loud',
    input: { inputs: { times: 3, mood: 'loud' } },
    spec: { workflow: { version: 3 } },
  });
});
