import { modelReplying } from '../messages/support';
import { PAUSE } from '../support/api';
import { SONNET } from '../support/claude';
import { bash, say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { pathOf, sh, startSource, startWorkflow, workflowFile, workflowHandle } from '../support/workflow';

let stack, api, repo, project;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => {
  api = await stack.newWorkspace();
  repo = makeRepo();
  project = await api.project(repo.path);
});

const followUp = async ({ id }, prompt, budget?) =>
  workflowHandle(api, await api.post(`/runs/${id}/follow-up`, { prompt, budget }));
const refusalOf = async ({ id }, what = 'follow-up', body: object = { prompt: 'true' }) =>
  (await api.send('POST', `/runs/${id}/${what}`, body)).body;

test('goes to the agent that wrote the work, passes the gate and the approval again, and adds to the branch', async () => {
  await using model = await scriptedModel(api, ({ prompt }) =>
    prompt.includes('Also two')
      ? [bash('echo two >> work.txt'), say('Added two')]
      : [bash('echo one > work.txt'), say('Wrote one')],
  );
  const first = await startWorkflow(
    api,
    `
    plan: { kind: gate, if: 'true', next: write }
    write: { kind: agent, prompt: Write one, maxVisits: 2, next: test }
    test: { kind: gate, run: cat work.txt, next: review }
    review: { kind: human, next: { approve: ship, rework: write } }
    ship: { kind: end, gitWorkflow: branch }`,
    { project },
  );
  const approval = await first.at('review');
  const write = await first.node('write');
  expect(await refusalOf(write)).toMatchObject({
    status: 409,
    detail: expect.stringContaining('waits for a decision at review'),
    nextSteps: [
      { action: 'decide', runId: approval.id },
      { action: 'cancel', runId: first.id },
    ],
  });
  await first.decide('review', 'approve');
  const { branch, commit } = await first.finished();

  const second = await followUp(first, 'Also two');

  expect((await second.at('review')).changes).toMatchObject({ files: 1, additions: 2 });
  expect(repo.git('rev-parse', branch)).toBe(commit);
  expect((await refusalOf(write)).detail).toContain(`already under way as run ${second.id}`);
  await second.decide('review', 'approve');
  expect(await second.path()).toEqual([
    'plan:succeeded',
    'write:succeeded',
    'test:succeeded',
    'review:approve',
    'ship:succeeded',
  ]);
  expect(await second.outputOf('test')).toEqual(['one', 'two']);
  expect(await second.read()).toMatchObject({ branch, followUpOfRunId: first.id, changes: { additions: 1 } });
  expect(repo.git('show', `${branch}:work.txt`)).toBe('one\ntwo');
  expect(JSON.stringify(model.requests.at(-1).messages)).toMatch(/Write one.*Wrote one.*Also two/);

  const fromPlan = { fromRunId: (await second.node('plan')).id };
  expect((await refusalOf(second, 'replay', fromPlan)).detail).toContain('from the step at which it began');
  expect(await (await api.startAt(`/runs/${second.id}/publish`, {})).finished()).toMatchObject({
    status: 'succeeded',
    branch,
  });

  // The first run lacks what has been pushed since.
  const message = await api.post(`/runs/${write.id}/messages`, { text: 'Also two, again' });
  const third = workflowHandle(api, { id: message.runId });
  await third.at('review');
  expect(await third.outputOf('test')).toEqual(['one', 'two', 'two']);
  await third.cancel();
  await third.finished();
  expect((await refusalOf(await third.node('write'), 'publish', {})).detail).toContain('no end node');
});

test('work that was rejected takes no route round its approval when its agent changes nothing', async () => {
  const first = await startWorkflow(
    api,
    `
    write: ${sh('echo bad > work.txt', 'next: { succeeded: review, unchanged: ship }')}
    review: { kind: human, next: { approve: ship, reject: drop } }
    ship: { kind: end, gitWorkflow: branch }
    drop: { kind: end, status: failed }`,
    { project },
  );
  await first.decide('review', 'reject', 'It is bad');
  await first.finished();

  const second = await followUp(await first.node('write'), 'jq -r .failed[0].comment $RUNTREE_FEEDBACK');
  await second.decide('review', 'reject');

  expect(await second.path()).toEqual(['write:unchanged', 'review:reject', 'drop:failed']);
  expect(await second.outputOf('write')).toEqual(['It is bad']);
  expect(repo.git('branch', '--list', 'runtree/*')).toBe('');

  const replay = await second.replay();
  await replay.at('review');
  expect(await replay.outputOf('write')).toEqual(['It is bad']);
  await replay.cancel();
});

test('a workflow that its budget stopped goes on with a higher one', async () => {
  await using _ = await modelReplying(api, [bash('true'), bash('echo one > work.txt')]);
  const first = await startWorkflow(
    api,
    `\n  write: { kind: agent, model: ${SONNET.model}, prompt: Write one }`,
    {
      project,
      head: 'budget: { usd: 0.000001 }',
    },
  );
  expect((await first.finished()).failure.code).toBe('budget_exceeded');

  const second = await followUp(first, 'Go on', { usd: 5 });

  expect(await second.finished()).toMatchObject({ status: 'succeeded', changes: { files: 1 } });
  expect((await second.node('write')).spec.budget).toEqual({ usd: 5 });
});

test('a branch that failed goes on from its own work, and is merged with the others', async () => {
  const first = await startWorkflow(
    api,
    `
    both:
      kind: workflow
      parallel:
        front: ${sh('echo front > front.txt')}
        back: ${sh('echo half > back.txt; exit 1')}
      next: test
    test: { kind: gate, run: cat front.txt back.txt }`,
    { project },
  );
  expect(await first.path()).toEqual(['both:failed']);

  const second = await followUp(await first.node('back'), 'echo whole >> back.txt');

  expect(await second.path()).toEqual(['both:succeeded', 'test:succeeded']);
  expect(await second.outputOf('test')).toEqual(['front', 'half', 'whole']);

  const third = await followUp(await second.node('front'), 'echo more >> front.txt');

  expect(pathOf(await third.finished().then(() => third.node('both'))).sort()).toEqual([
    'back:succeeded',
    'front:succeeded',
  ]);
  expect(await third.outputOf('test')).toEqual(['front', 'more', 'half', 'whole']);
});

test('the winner of a race goes on alone, also if the follow-up is sent to a loser', async () => {
  const first = await startWorkflow(
    api,
    `
    race:
      kind: workflow
      pick: first
      parallel:
        fast: ${sh('echo fast > work.txt')}
        slow: ${sh(PAUSE)}`,
    { project },
  );
  await first.finished();

  const second = await followUp(await first.node('slow'), 'echo more >> work.txt; cat work.txt');

  expect(await second.path()).toEqual(['race:succeeded']);
  expect(await second.outputOf('fast')).toEqual(['fast', 'more']);
  expect((await second.node('slow')).reusedFromRunId).toBe((await first.node('slow')).id);
});

test('in the workflow `change`, an agent that is stuck at its proof is helped on by a message', async () => {
  await using model = await scriptedModel(api, ({ prompt }) =>
    prompt.includes('Write ok')
      ? [bash('echo ok > a.txt'), say('Mended')]
      : [bash('echo bad > a.txt'), say('Done')],
  );
  repo.commit({ '.runtree/config.yaml': 'verify: { test: grep ok a.txt }\n' });
  const start = { inputs: { prompt: 'Fix it', gitWorkflow: 'branch' } };
  const first = workflowHandle(api, await api.post(`/projects/${project.id}/workflows/change/runs`, start));
  expect((await first.finished()).failure.code).toBe('stuck');
  expect(await first.runsOf('work')).toHaveLength(2);

  const message = await api.post(`/runs/${first.id}/messages`, { text: 'Write ok' });
  const second = workflowHandle(api, { id: message.runId });
  await second.decide('review', 'approve');

  const { branch } = await second.finished();
  expect((await second.node('proof')).status).toBe('succeeded');
  expect(repo.git('show', `${branch}:a.txt`)).toBe('ok');
  expect(JSON.stringify(model.requests.at(-1).messages)).toMatch(/Fix it.*Write ok.*proof ended/);
});

test("a restart runs the workflow's latest version on the base as it is now, also from a node or a replay", async () => {
  const source = (word) =>
    workflowFile(
      `
    say: { kind: gate, if: 'true', next: ask }
    ask: { kind: human, message: '${word} \${{ inputs.who }}', next: done }
    done: { kind: end }`,
      'inputs: { who: { type: string } }',
      'greet',
    );
  const first = await startSource(api, source('Hello'), { project, inputs: { who: 'Ann' } });
  await first.at('ask');
  expect(await refusalOf(first, 'restart', {})).toMatchObject({
    status: 409,
    nextSteps: [{ action: 'cancel', runId: first.id }],
  });
  await first.decide('ask', 'approve');
  const { originCommit } = await first.finished();
  expect((await refusalOf(first)).detail).toContain('No agent of the workflow has worked');
  const replay = await first.replay();
  await replay.decide('ask', 'approve');
  await replay.finished();
  const head = repo.commit({ 'new.txt': 'new\n' });
  await api.post('/workflows', { source: source('Welcome'), projectId: project.id });

  const restart = async ({ id }, body) => workflowHandle(api, await api.post(`/runs/${id}/restart`, body));
  const afresh = await restart(await replay.node('say'), {});
  const pinned = await restart(first, { ref: originCommit });

  expect((await afresh.at('ask')).originCommit).toBe(head);
  expect((await afresh.node('ask')).spec.message).toBe('Welcome Ann');
  expect((await pinned.at('ask')).originCommit).toBe(originCommit);
  await Promise.all([afresh.cancel(), pinned.cancel()]);
});
