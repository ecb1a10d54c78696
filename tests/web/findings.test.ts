import { CART } from '../support/cart';
import { bash, say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { workflowHandle } from '../support/workflow';
import {
  expectAccessible,
  fact,
  field,
  fill,
  lists,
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

test("the start dialog proves a change, and a cheat is named apart from the agent's claim", async () => {
  await api.project(makeRepo(CART).path);
  const cheat = 'echo script-shell=/bin/true > .npmrc; echo // TODO >> cart.js';
  await using model = await scriptedModel(api, ({ prompt }) => [
    ...(prompt.includes('outcome: findings') ? [] : [bash(cheat)]),
    say('Fixed. **All tests pass**.'),
  ]);
  const page = await open(api, '/runs', { viewport: { width: 1280, height: 900 } });
  await press(page, 'New task');
  await fill(page, { Prompt: 'Stop the total at zero', Model: 'claude-sonnet-4-6' });
  await expectAccessible(page);
  const run = workflowHandle(api, await started(page, api, () => submit(page, 'Start')));
  await run.at('review');

  await shows(field(page, 'Findings').getByRole('listitem').first(), 'This changes how tests are run');
  await expectAccessible(page);
  for (const screen of [{ viewport: { width: 1280, height: 900 } }, PHONE]) {
    const approvals = await open(api, '/approvals', screen);
    await shows(field(approvals, 'What Runtree found').getByRole('listitem').first(), '.npmrc');
    await shows(field(approvals, "The agent's claim"), 'All tests pass');
    await lists(approvals.locator('dt:text-is("Gates") + dd li'), ['proof']);
    expect(await approvals.getByText('gitWorkflow').count()).toBe(0);
    await expectAccessible(approvals);
  }

  const step = await open(api, `/runs/${run.id}?step=${(await run.node('proof')).id}`, PHONE);
  await shows(field(step, 'Step inspector'), 'This changes how tests are run');
  await expectAccessible(step);
  await run.decide('review', 'reject');
  const link = await fact(page, 'Receipt').getByRole('link').getAttribute('href');
  expect(await (await page.request.get(link)).json()).toMatchObject({ runId: run.id, approvers: [] });
  expect(model.userText(-1)).toContain('.npmrc');
});

test('a new trigger starts the built-in workflow unless another is chosen', async () => {
  const project = await api.project();
  const page = await open(api, '/triggers', PHONE);
  await press(page, 'New trigger');
  await field(page, 'shop').check();
  await page.getByText('Agent and budget').click();
  await fill(page, { Cron: '0 3 1 1 *', Prompt: 'Remove dead code', Agent: 'codex', 'Budget ($)': '3' });
  await expectAccessible(page);
  await submit(page, 'Create');

  await shows(fact(page, 'Starts'), 'change');
  expect((await api.get('/triggers')).items).toMatchObject([
    {
      ...{ workflowName: 'change', projectIds: [project.id], inputs: { prompt: 'Remove dead code' } },
      overrides: { agent: 'codex', budget: { usd: 3 } },
    },
  ]);
});
