import { ASK, asked, messagesOf, modelReplying } from '../messages/support';
import { SONNET, WAIT } from '../support/claude';
import { bash } from '../support/model';
import { join, PASSWORD } from '../support/people';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';
import { button, expectAccessible, field, lists, PHONE, press, shows, started, useBrowser } from './browser';

const { open, visit } = useBrowser();

let api;
beforeEach(async () => (api = await (await sharedStack()).newWorkspace()));

const boxOf = (page) => page.getByRole('region', { name: 'Talk with the agent' });

test("one box on a run's page answers, steers and follows up, and says which it will do", async () => {
  await using _ = await modelReplying(api, [
    bash(
      `runtree ask 'Which **currency**? <img src=x> [Sign in](https://example.com)' --choice Euros --choice Pounds --default Euros`,
    ),
    bash(ASK),
    bash(WAIT),
    bash("runtree give-up 'The tax table is missing.'"),
  ]);
  const run = await api.start('Round the totals.', SONNET);
  await asked(run);
  const page = await open(api, `/runs/${run.id}`, { viewport: { width: 1280, height: 800 } });
  const phone = await open(api, `/runs/${run.id}`, PHONE);
  const box = boxOf(page);

  await shows(box, 'Which **currency**? <img src=x> [Sign in](https://example.com)');
  await shows(page.locator('[data-event=question]'), 'Which **currency**?');
  await shows(box, 'The agent goes on with your answer.');
  await shows(boxOf(phone), 'Which **currency**?');
  for (const each of [page, phone]) await expectAccessible(each);

  await field(box, 'Message').fill('Dollars');
  await press(boxOf(phone), 'Pounds');
  await shows(box, 'Half-up or half-even?');
  await press(box, 'Answer');
  await shows(box, 'It was not sent. admin has already answered: "Pounds".');
  await field(box, 'Message').fill('As bankers do');
  await field(box, 'Message').press('Control+Enter');

  await until('the agent to work', async () => (await run.texts('tool_call')).length === 3);
  await shows(box, 'reads it before its next step');
  await field(box, 'Message').fill('Mind the refunds');
  await press(box, 'Send');
  await shows(box.getByRole('listitem').last(), 'Not read yet');
  run.container = await run.findContainer();
  await run.resume();
  await shows(page.getByRole('alert'), 'The tax table is missing.');
  await lists(
    box.getByRole('listitem'),
    ['Pounds', 'As bankers do', 'Mind the refunds'].map((text) => `admin\n${text}\nRead by the agent`),
  );
  const log = page.getByRole('log');
  await until(
    'the tail',
    () => log.evaluate((list) => list.scrollHeight - list.scrollTop - list.clientHeight < 2),
    10,
  );
  await expectAccessible(page);

  await shows(box, "A new run goes on from this one's conversation and work.");
  await field(box, 'Message').fill('It is in docs/');
  const next = await started(page, api, () => press(box, 'Send'));
  expect(await next.finished()).toMatchObject({ followUpOfRunId: run.id, status: 'succeeded' });
});

test("the questions of a workflow's agents show in Approvals and on its page, where a viewer only reads", async () => {
  await using _ = await modelReplying(api, [bash(ASK), bash(ASK)]);
  const agent = `{ kind: agent, model: ${SONNET.model}, prompt: Round the totals. }`;
  const flow = await startWorkflow(
    api,
    `
    both: { kind: workflow, parallel: { totals: ${agent}, refunds: ${agent} }, next: done }
    done: { kind: end }`,
  );
  const [totals, refunds] = [api.handle(await flow.at('totals')), api.handle(await flow.at('refunds'))];

  const { email } = await join(api, 'val', 'viewer');
  const reader = await visit(`${api.url}/runs/${flow.id}`, { signIn: { email, password: PASSWORD } });
  await shows(boxOf(reader), 'Half-up or half-even?');
  expect([await button(reader, 'half-up').isDisabled(), await field(reader, 'Message').count()]).toEqual([
    true,
    0,
  ]);

  const phone = await open(api, '/approvals', PHONE);
  const card = (name) => phone.getByRole('article').filter({ hasText: name });
  await shows(phone.getByRole('link', { name: 'Approvals' }), '2');
  await shows(card('totals'), 'Half-up or half-even?');
  await expectAccessible(phone);

  const page = await open(api, `/runs/${flow.id}`, { viewport: { width: 1280, height: 800 } });
  await field(page, 'Agent').selectOption(refunds.id);
  await expectAccessible(page);
  await press(boxOf(page), 'half-even');
  await shows(card('refunds'), 'admin answered: half-even');
  await field(card('totals'), 'Answer').fill('Whatever the law says');
  await press(card('totals'), 'Answer');
  await shows(card('totals'), 'admin answered: Whatever the law says');
  await shows(phone, 'Nothing waits for you');

  expect(await flow.finished()).toMatchObject({ status: 'succeeded' });
  expect(await messagesOf(totals)).toMatchObject([{ text: 'Whatever the law says', status: 'read' }]);
  await shows(boxOf(page), 'The checks and approvals after it run again.');
});
