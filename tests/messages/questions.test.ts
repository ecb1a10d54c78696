import { randomUUID } from 'node:crypto';
import { DAY_MS } from '../../domain/common/duration';
import { openDatabase } from '../../store/database';
import { pruneLogs } from '../../store/retention';
import { CALL_USD, SONNET } from '../support/claude';
import { bash, say } from '../support/model';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';
import { ASK, asked, messagesOf, modelReplying, tell, timesTold } from './support';

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
});
beforeEach(async () => {
  api = await stack.newWorkspace();
});

test('a run that asks holds nothing, and goes on with its conversation and work inside its workflow', async () => {
  const secret = `made-up-${randomUUID()}`;
  await api.post('/secrets', { name: 'PAYMENTS', value: secret });
  await using model = await modelReplying(api, [
    bash(`echo before > before.txt; ${ASK}`),
    bash('cp before.txt after.txt'),
  ]);
  const flow = await startWorkflow(
    api,
    `
    work: { kind: agent, model: ${SONNET.model}, prompt: Round the totals., next: check }
    check: { kind: gate, run: test -e after.txt, next: done }
    done: { kind: end }`,
  );
  const run = api.handle(await flow.at('work'));
  const question = await asked(run);

  expect(question).toMatchObject({
    text: 'Half-up or half-even?',
    choices: ['half-up', 'half-even'],
    default: null,
  });
  expect(Date.parse(question.deadline) - Date.parse(question.askedAt)).toBe(3 * DAY_MS);
  expect(await run.read()).toMatchObject({ status: 'waiting', engine: null, containerId: null });
  expect(await flow.read()).toMatchObject({ status: 'waiting', question: null });
  await until(
    'the sandbox to be removed',
    async () => (await stack.resources(`runtree.run=${run.id}`)).length === 0,
  );
  expect(await api.all('/runs?asking=true')).toMatchObject([{ id: run.id, question }]);
  expect(await api.all('/runs?asking=false')).toMatchObject([{ id: flow.id }]);

  expect(await tell(flow, `Mind refunds. The key is ${secret}`)).toMatchObject({
    runId: run.id,
    readAt: null,
  });
  expect(await run.read()).toMatchObject({ status: 'waiting', question });
  await expect(tell(run, 'No', { questionId: randomUUID() })).rejects.toThrow('400 questionId');
  const answer = () =>
    api.send(
      'POST',
      `/runs/${run.id}/messages`,
      { text: 'As bankers do', questionId: question.id },
      { 'idempotency-key': 'answer' },
    );
  const [first, repeat] = await Promise.all([answer(), answer()]);
  expect(first).toMatchObject({ status: 201, body: { runId: run.id, kind: 'answer', question } });
  expect(repeat).toMatchObject({ status: 201, body: { id: first.body.id } });
  await expect(tell(run, 'half-up', { questionId: question.id })).rejects.toThrow(
    /409 \w+ has already answered: "As bankers do"/,
  );

  expect(await flow.path()).toEqual(['work:succeeded', 'check:succeeded', 'done:succeeded']);
  for (const text of ['Round the totals.', 'echo before', 'Mind refunds.', 'As bankers do']) {
    expect([text, timesTold(model, text, 1)]).toEqual([text, 1]);
  }
  expect(String(await run.diff()).match(/^\+\+\+ .*/gm)).toEqual(['+++ b/after.txt', '+++ b/before.txt']);
  expect(await run.read()).toMatchObject({
    question: null,
    usage: { calls: 3 },
    costUsd: expect.closeTo(3 * CALL_USD, 8),
  });
  expect(await run.texts('status')).toEqual([
    ...['Queued', 'Running', 'Waiting for an answer'],
    ...['Queued', 'Running', 'Succeeded'],
  ]);
  const said = ['Mind refunds. The key is [redacted:PAYMENTS]', 'As bankers do'];
  expect(await run.texts('question')).toEqual([question.text]);
  expect(await run.texts('user_message')).toEqual(said);
  expect(await api.all(`/audit?subjectId=${run.id}`)).toContainEqual(
    expect.objectContaining({
      action: 'Send a message to an agent',
      details: { text: null, questionId: question.id },
    }),
  );
  expect(await messagesOf(flow)).toMatchObject(
    said.map((text) => ({ text, status: 'read', readAt: expect.any(String) })),
  );

  const { projectId } = await flow.read();
  await api.send('DELETE', `/runs/${flow.id}`);
  expect(await stack.dump()).not.toMatch(
    new RegExp(`As bankers do|${question.deadline.slice(0, 23)}|${secret}`),
  );
  expect(await stack.sql('SELECT commit FROM work WHERE project_id = $1', [projectId])).toEqual([]);
});

test('at the deadline the default is taken, the result says so, and a question past the bound is refused', async () => {
  await using model = await modelReplying(api, [
    bash(`echo one > one.txt; ${ASK} --default half-even`),
    bash(`runtree ask 'And negative totals?'`),
    say('Rounded half-even'),
  ]);
  // The half-done work breaks this setup.
  const project = await api.project(undefined, { setup: 'test ! -e one.txt' });
  const run = await api.start('Round.', { ...SONNET, project, limits: { answerSeconds: 1, questions: 1 } });

  expect(await run.finished()).toMatchObject({
    status: 'succeeded',
    output: 'Rounded half-even',
    changes: { files: 1 },
    message: 'Nobody answered "Half-up or half-even?", so the default was taken: "half-even".',
  });
  expect(model.userText(1)).toContain('Nobody answered in time, so take your default:\nhalf-even');
  expect(await run.texts('question')).toHaveLength(1);
  const [{ questionId }] = await messagesOf(run);
  await expect(tell(run, 'half-up', { questionId })).rejects.toThrow('409 The time for an answer ran out');
});

test('without a default the run fails with its work kept, and a late answer follows it up', async () => {
  await using model = await modelReplying(api, [
    bash(`echo one > one.txt; ${ASK}`),
    bash('cp one.txt two.txt'),
  ]);
  const run = await api.start('Round.', { ...SONNET, gitWorkflow: 'branch', limits: { answerSeconds: 1 } });

  expect(await run.finished()).toMatchObject({
    failure: { code: 'unanswered' },
    question: null,
    branch: null,
    changes: { files: 1 },
  });
  const { data } = (await run.events()).find(({ type }) => type === 'question');
  const late = await tell(run, 'As bankers do', { questionId: data.id });
  const next = api.handle({ id: late.runId });

  expect(await next.finished()).toMatchObject({ status: 'succeeded', followUpOfRunId: run.id });
  expect([timesTold(model, 'echo one'), timesTold(model, 'As bankers do')]).toEqual([1, 1]);
  expect(String(await next.diff())).toContain('+++ b/two.txt\n@@ -0,0 +1 @@\n+one');
  expect(await messagesOf(run)).toMatchObject([{ kind: 'follow_up', runId: next.id, status: 'read' }]);
});

test('a cancel ends a waiting run at once, keeps its work, and says what was not read until retention removes it', async () => {
  await using model = await modelReplying(api, [bash(`echo one > one.txt; ${ASK}`)]);
  const run = await api.start('Round.', SONNET);
  const { id: questionId } = await asked(run);
  await tell(run, 'Mind refunds.');

  expect(await run.cancel()).toMatchObject({ status: 'cancelled', question: null, changes: { files: 1 } });
  expect(await messagesOf(run)).toMatchObject([{ status: 'missed', readAt: null }]);
  expect(await run.texts('notice')).toContain(
    'The run ended with 1 message unread. Send it again to follow the run up.',
  );
  await expect(tell(run, 'half-up', { questionId })).rejects.toThrow('409 The question is closed');
  expect(model.calls).toHaveLength(1);

  await stack.sql(
    `SET session_replication_role = replica; UPDATE runs SET finished_at = '2000-01-01' WHERE id = '${run.id}'`,
  );
  const db = openDatabase(stack.record.databaseUrl);
  await pruneLogs(db, new Date('2001-01-01'), 'Pruned').finally(() => db.$disconnect());
  expect(await messagesOf(run)).toEqual([]);
  expect(await stack.sql('SELECT FROM questions WHERE id = $1', [questionId])).toEqual([]);
});

test('one budget holds across a question', async () => {
  const spend = Array.from({ length: 9 }, (_, count) => bash(`echo ${count} >> spent.txt`));
  await using model = await modelReplying(api, [spend[0], bash(ASK), ...spend.slice(1)]);
  const run = await api.start('Round.', { ...SONNET, budget: { usd: 2.5 * CALL_USD } });
  await tell(run, 'half-up', { questionId: (await asked(run)).id });

  expect(await run.finished()).toMatchObject({ failure: { code: 'budget_exceeded' }, usage: { calls: 3 } });
  expect(model.calls).toHaveLength(3);
});
