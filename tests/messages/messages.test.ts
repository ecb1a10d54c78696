import { MAX_MESSAGE_BYTES, MAX_UNREAD_MESSAGES } from '../../domain/run/message';
import { PAUSE } from '../support/api';
import { SONNET } from '../support/claude';
import { bash, refusal, say } from '../support/model';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { sh, startWorkflow, workflowHandle } from '../support/workflow';
import { ASK, asked, messagesOf, modelReplying, tell, timesTold } from './support';

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
});
beforeEach(async () => {
  api = await stack.newWorkspace();
});

const agent = (more = '') => `{ kind: agent, model: ${SONNET.model}, prompt: Round the totals., ${more} }`;

test('what cannot take a message refuses it with the next step, and keeps nothing', async () => {
  const script = await api.start('true');
  const flow = await startWorkflow(api, '\n  review: { kind: human, next: done }\n  done: { kind: end }');
  const review = api.handle(await flow.at('review'));

  await expect(tell(script, 'Hello')).rejects.toThrow('409 A script reads no messages. Change the script');
  await expect(tell(review, 'Hello')).rejects.toThrow('409 An approval reads no messages. Decide it');
  await expect(tell(flow, 'Hello')).rejects.toThrow('409 The workflow waits for a decision at review');
  await expect(tell(flow, ' \r\n')).rejects.toThrow('400 text: must not be empty');
  await expect(tell(flow, 'é'.repeat(MAX_MESSAGE_BYTES / 2 + 1))).rejects.toThrow(
    '413 text: must be at most 64 KB',
  );
  await script.finished();
  await expect(tell(script, 'touch ran')).rejects.toThrow('409 A script reads no messages');
  expect([await messagesOf(script), await messagesOf(flow)]).toEqual([[], []]);
  await flow.cancel();
});

test('of several agents a workflow takes only an answer, and an agent only so many unread messages', async () => {
  await using _ = await modelReplying(api, [bash(ASK), bash(ASK)]);
  const flow = await startWorkflow(
    api,
    `
    both:
      kind: workflow
      parallel:
        left: ${agent()}
        right: ${agent('readOnly: true')}
      next: done
    done: { kind: end }`,
  );
  const [left, right] = [api.handle(await flow.at('left')), api.handle(await flow.at('right'))];
  const { id: questionId } = await asked(right);

  await expect(tell(flow, 'Hello')).rejects.toThrow(
    `409 The workflow has 2 agents at work. Write to one of them: left (run ${left.id}), right (run ${right.id}).`,
  );
  await expect(tell(left, 'half-up', { questionId })).rejects.toThrow('400 questionId');
  expect(await tell(flow, 'half-up', { questionId })).toMatchObject({ runId: right.id });

  const notes = Array.from({ length: MAX_UNREAD_MESSAGES }, (_, index) => `Note ${index}`);
  for (const note of notes) await tell(left, note);
  await expect(tell(left, 'More')).rejects.toThrow(
    '409 The agent has 50 unread messages. Answer its question',
  );
  expect((await api.all(`/runs/${left.id}/messages?limit=7`)).map(({ text }) => text)).toEqual(notes);

  expect(await right.finished()).toMatchObject({ status: 'succeeded', outcome: 'succeeded' });
  await flow.cancel();
  await flow.finished();
  expect(await left.read()).toMatchObject({ status: 'cancelled', question: null });
});

test("a message outlives a provider's limit, and two at once after the end make one follow-up", async () => {
  await using model = await modelReplying(api, [
    bash('echo one > one.txt'),
    async () => {
      await tell(first, 'Mind refunds.');
      return refusal(429, 'Slow down');
    },
    // Holds the next attempt's first call until the test has written to the first attempt.
    () => until('the second message', () => isSent).then(() => say('Done')),
  ]);
  let isSent = false;
  const onLimit = { action: 'wait', seconds: 1 };
  const profile = await api.post('/profiles', { name: 'patient', ...SONNET, onLimit });
  const first = await api.start('Round.', {
    agent: 'claude',
    profileId: profile.id,
    limits: { retrySeconds: 0 },
  });
  const second = api.handle({ id: (await first.finished()).continuedInRunId });

  expect(await tell(first, 'Mind taxes.')).toMatchObject({ runId: second.id });
  isSent = true;
  expect(await second.finished()).toMatchObject({ status: 'succeeded', changes: { files: 1 } });
  expect(model.userText(-1)).toMatch(/Mind refunds[^]*Mind taxes/);
  expect(await messagesOf(first)).toMatchObject([{ status: 'read' }, { status: 'read' }]);

  const late = await Promise.all([tell(second, 'Add a test.'), tell(second, 'Add a comment.')]);
  expect(late[0].runId).toBe(late[1].runId);
  await api.handle({ id: late[0].runId }).finished();
  expect([timesTold(model, 'Add a test.'), timesTold(model, 'Add a comment.')]).toEqual([1, 1]);
});

test("a node's retry is told what its failed try was told, and messages after the end follow its workflow up", async () => {
  await using model = await modelReplying(api, [bash(ASK), bash('true'), refusal(401, 'A wrong key')]);
  const flow = await startWorkflow(
    api,
    `
    work: ${agent('retry: { attempts: 2, backoff: 1ms }, next: done')}
    done: { kind: end }`,
  );
  const question = await asked(api.handle(await flow.at('work')));
  await tell(flow, 'As bankers do', { questionId: question.id });

  expect((await flow.path()).slice(0, 2)).toEqual(['work:error', 'work:unchanged']);
  expect([timesTold(model, '--choice half-up'), timesTold(model, 'As bankers do')]).toEqual([0, 1]);
  expect(model.userText(-1)).toContain(question.text);

  const late = await Promise.all([tell(flow, 'Add a test.'), tell(flow, 'Add a comment.')]);
  const next = api.handle({ id: (await api.get(`/runs/${late[0].runId}`)).rootRunId });
  await next.finished();
  expect(await messagesOf(next)).toMatchObject([
    { kind: 'follow_up', status: 'read' },
    { kind: 'message', status: 'read' },
  ]);
  expect([timesTold(model, 'Add a test.'), timesTold(model, 'Add a comment.')]).toEqual([1, 1]);
});

test('a message sends work back from its approval, while the agent has a visit left', async () => {
  await using model = await modelReplying(api, [
    bash('echo one > a.txt'),
    say('One'),
    bash('echo two >> a.txt'),
    say('Two'),
    bash('echo three >> a.txt'),
  ]);
  const flow = await startWorkflow(
    api,
    `
    work: ${agent('maxVisits: 3, next: test')}
    test: { kind: gate, run: cat a.txt, next: review }
    review: { kind: human, next: { approve: done, rework: work } }
    done: { kind: end }`,
  );
  await flow.at('review');
  const work = api.handle(await flow.node('work'));

  await tell(work, 'Add two.');
  await flow.at('review');
  await tell(flow, 'Add three.');
  await flow.at('review');

  expect(await flow.outputOf('test')).toEqual(['one', 'two', 'three']);
  expect([timesTold(model, 'Add two.'), timesTold(model, 'Add three.')]).toEqual([1, 1]);
  const visits = await flow.runsOf('work');
  expect(await messagesOf(flow)).toMatchObject(
    visits.slice(1).map(({ id }) => ({ runId: id, status: 'read' })),
  );
  expect((await flow.runsOf('review'))[0]).toMatchObject({ outcome: 'rework', comment: 'Add two.' });
  await expect(tell(work, 'Add four.')).rejects.toThrow('409 The workflow waits for a decision at review');
  await flow.cancel();
});

test('a message that comes while a gate runs goes to the agent, and the gate runs again', async () => {
  await using model = await modelReplying(api, [
    bash('echo one > a.txt'),
    say('One'),
    say('It is so already'),
  ]);
  const flow = await startWorkflow(
    api,
    `
    work: ${agent('maxVisits: 2, next: { succeeded: test, unchanged: nothing }')}
    test: { kind: gate, run: '${PAUSE}', next: done }
    nothing: { kind: end }
    done: { kind: end }`,
  );
  const first = await api.handle(await flow.at('test', 'running')).paused();
  await tell(flow, 'Mind refunds.');
  await tell(api.handle(await flow.node('work')), 'And taxes.');
  await first.resume();

  await flow.at('work', 'running');
  const second = await api.handle(await flow.at('test', 'running')).paused();
  await expect(tell(flow, 'And fees.')).rejects.toThrow('409 The workflow is still running at test');
  await second.resume();

  expect(await flow.path()).toEqual([
    'work:succeeded',
    'test:succeeded',
    'work:unchanged',
    'test:succeeded',
    'done:succeeded',
  ]);
  expect(['echo one', 'Mind refunds.', 'And taxes.'].map((text) => timesTold(model, text))).toEqual([
    1, 1, 1,
  ]);
  expect(await messagesOf(flow)).toMatchObject([{ status: 'read' }, { status: 'read' }]);
});

test('a follow-up is read by its own agent alone, though another branch starts again beside it', async () => {
  await using model = await modelReplying(api, [bash(ASK), bash(ASK)]);
  const flow = await startWorkflow(
    api,
    `
    both:
      kind: workflow
      parallel:
        left: ${agent()}
        right: ${agent()}`,
  );
  await flow.at('left');
  const right = api.handle(await flow.at('right'));
  await flow.cancel();
  await flow.finished();

  const next = workflowHandle(api, { id: (await tell(right, 'Mind refunds.')).runId });

  expect((await next.finished()).status).toBe('succeeded');
  expect(await messagesOf(next)).toMatchObject([{ runId: (await next.node('right')).id, status: 'read' }]);
  expect([timesTold(model, 'Mind refunds.', -2), timesTold(model, 'Mind refunds.')].sort()).toEqual([0, 1]);
});

test('an agent can ask in the middle of a merge, and keeps what it has resolved', async () => {
  await using _ = await modelReplying(api, [bash(`echo both > a.txt; ${ASK}`), bash('cp a.txt b.txt')]);
  const flow = await startWorkflow(
    api,
    `
    fan:
      kind: workflow
      parallel: { one: ${sh('echo one | tee a.txt b.txt')}, two: ${sh('echo two | tee a.txt b.txt')} }
      onConflict: ${agent()}`,
  );
  const { id: questionId } = await asked(api.handle(await flow.at('onConflict')));
  await tell(flow, 'Keep both', { questionId });

  expect(await flow.path()).toEqual(['fan:succeeded']);
  expect(String(await flow.diff()).match(/^\+(?!\+).*/gm)).toEqual(['+both', '+both']);
});

test('what each turn leaves aside is kept', async () => {
  const stash = (name) => `echo ${name} > ${name}.txt; git stash --include-untracked`;
  await using _ = await modelReplying(api, [
    bash(`echo x > x.txt; git add .; git commit -m x; ${stash('one')}; ${ASK}`),
    bash(`${stash('two')}; touch y.txt`),
  ]);
  const run = await api.start('Round.', SONNET);
  await tell(run, 'half-up', { questionId: (await asked(run)).id });

  expect(await run.finished()).toMatchObject({ status: 'succeeded', changes: { files: 2 } });
  const patches = await Promise.all([1, 2].map((number) => api.get(`/runs/${run.id}/diff?aside=${number}`)));
  expect(patches.map(String)).toEqual([expect.stringContaining('+one'), expect.stringContaining('+two')]);
});
