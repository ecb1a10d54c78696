import { PAUSE } from '../support/api';
import { bash, say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { temporalOf } from '../support/temporal';
import { sh, startWorkflow } from '../support/workflow';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

test('each node starts from the commit before it, and only agents that may write make one', async () => {
  const repo = makeRepo();
  const run = await startWorkflow(
    api,
    `
    one: ${sh('echo one > one.txt', 'next: look')}
    look: ${sh('echo lost > lost.txt', 'readOnly: true, next: gate')}
    gate: { kind: gate, run: 'test -e one.txt && echo lost > gate.txt', next: two }
    two: ${sh('ls; git diff --name-only $RUNTREE_BASE_COMMIT; echo two > two.txt', 'next: idle')}
    idle: ${sh('true', 'next: { succeeded: wrong, unchanged: done }')}
    wrong: { kind: end, status: failed }
    done: { kind: end, message: 'After \${{ nodes.two.visits }} visit', output: { at: '\${{ nodes.two.commit }}', code: '\${{ nodes.gate.exitCode }}' } }`,
    { project: await api.project(repo.path) },
  );

  expect(await run.path()).toEqual([
    'one:succeeded',
    'look:succeeded',
    'gate:succeeded',
    'two:succeeded',
    'idle:unchanged',
    'done:succeeded',
  ]);
  const { children, ...root } = await run.tree();
  const [one, , gate, two] = children;
  expect(await run.outputOf('two')).toEqual(['a.txt', 'one.txt', 'one.txt']);
  expect(root).toMatchObject({
    kind: 'workflow',
    status: 'succeeded',
    commit: two.commit,
    message: 'After 1 visit',
    output: { at: two.commit, code: 0 },
    changes: { files: 2 },
  });
  expect(gate).toMatchObject({
    kind: 'gate',
    commit: one.commit,
    taskId: null,
    parentRunId: run.id,
    triggerKind: 'workflow',
  });
  expect(children.map(({ follows }) => follows)).toEqual([
    [],
    ...children.slice(0, -1).map(({ id }) => [id]),
  ]);
  expect(repo.patched(await run.diff()).git('status', '--short')).toBe('?? one.txt\n?? two.txt');
  expect((await api.handle(two).diff()).toString()).not.toContain('one.txt');
  await until('the sandboxes to be removed', async () => (await stack.resources()).length === 0);

  await using temporal = await temporalOf(stack);
  expect((await temporal.workflow.getHandle(gate.id).describe()).parentExecution.workflowId).toBe(run.id);
  expect(await temporal.historyText(run.id)).not.toMatch(/one\.txt|After 1/);
});

test('a failed gate sends its log back to the agent, whose visits are attempts of one hidden task', async () => {
  await using model = await scriptedModel(api, ({ prompt }) => [
    bash(prompt.includes('expected b') ? 'echo b > a.txt' : 'echo wrong > a.txt'),
    say('Done'),
  ]);
  const run = await startWorkflow(
    api,
    `
    fix: { kind: agent, model: claude-sonnet-4-6, prompt: 'Fix this: \${{ inputs.goal }}', maxVisits: 3, next: test }
    test: { kind: gate, run: 'grep -x b a.txt || { echo "expected b"; exit 1; }', next: { failed: fix } }`,
    { head: 'inputs: { goal: { type: string } }', inputs: { goal: 'the letter' } },
  );

  expect(await run.path()).toEqual(['fix:succeeded', 'test:failed', 'fix:succeeded', 'test:succeeded']);
  expect(model.userText(2)).toMatch(
    /Fix this: the letter[^]*test ended with the outcome: failed[^]*expected b/,
  );
  const [first, second] = await run.runsOf('fix');
  expect(second).toMatchObject({
    taskId: first.taskId,
    attempt: 2,
    visit: 2,
    costUsd: expect.closeTo(0.0075, 5),
  });
  expect(await run.read()).toMatchObject({
    costUsd: 0,
    totalCostUsd: expect.closeTo(0.015, 5),
    input: { inputs: { goal: 'the letter' } },
  });
  expect((await api.get('/tasks')).items).toEqual([]);
  expect((await api.get('/tasks?includeNodes=true')).items).toMatchObject([
    { id: first.taskId, attempt: 2, workflowRunId: run.id },
  ]);
  await expect(api.post(`/tasks/${first.taskId}/restart`)).rejects.toThrow(/409 .* node of the workflow run/);
});

test('a command reads its feedback from a file, and a node past its cap takes `exhausted` or fails', async () => {
  const loop = (routes) => `
    work: ${sh('jq -c "{node, outcome, message}" $RUNTREE_FEEDBACK', `maxVisits: 2, next: { succeeded: check ${routes} }`)}
    check: { kind: gate, if: 'false', message: 'Visit \${{ nodes.work.visits }} $(is not enough)', next: { failed: work } }`;
  const routed = await startWorkflow(
    api,
    `${loop(', exhausted: stop')}\n    stop: { kind: end, status: cancelled }`,
  );
  const unrouted = await startWorkflow(api, loop(''));

  expect(await routed.path()).toEqual([
    'work:unchanged',
    'check:failed',
    'work:unchanged',
    'check:failed',
    'stop:cancelled',
  ]);
  expect(await routed.outputOf('work')).toEqual([
    '{"node":"check","outcome":"failed","message":"Visit 1 $(is not enough)"}',
  ]);
  expect((await routed.read()).status).toBe('cancelled');
  expect((await unrouted.finished()).failure).toEqual({
    code: 'visits_exhausted',
    message: expect.stringMatching(/work .* 2 visits.*maxVisits/),
    nextSteps: [expect.objectContaining({ action: 'edit', of: 'workflow' })],
  });
});

test('hostile text reaches a gate as data, and a secret that is passed in is shown and redacted', async () => {
  const title = 'It\'s "quoted" `touch /tmp/a` $(touch /tmp/b) ${{ inputs.count }}';
  await api.post('/secrets', { name: 'TOKEN', value: 'hunter2' });
  const run = await startWorkflow(
    api,
    `
    gate:
      kind: gate
      env: { TITLE: '\${{ issue.title }}', BODY: '\${{ inputs.body }}', NEXT: '\${{ inputs.count + 1 }}', VERSION: 1.10, BY: '\${{ trigger.actor }}', KEY: { secret: TOKEN } }
      run: printf '%s\\n' "$TITLE" "$BODY" $NEXT $VERSION $BY $KEY; ls /tmp; jq -n '{key:env.KEY}' > $RUNTREE_OUTPUT`,
    {
      head: 'inputs: { body: {}, count: { type: integer, default: 41 } }',
      inputs: { body: 'two\n$(lines)' },
      issue: { number: 1, title },
    },
  );

  expect((await run.finished()).output).toEqual({ key: '[redacted:TOKEN]' });
  expect(await run.outputOf('gate')).toEqual([
    title,
    'two',
    '$(lines)',
    '42',
    '1.10',
    'admin',
    '[redacted:TOKEN]',
  ]);
  expect(await api.handle(await run.node('gate')).texts('notice')).toEqual([
    'The sandbox holds the secret TOKEN, as $KEY.',
  ]);
  expect(await stack.dump()).not.toContain('hunter2');
});

describe('protect', () => {
  const repo = () =>
    makeRepo({ 'test/deep/sum.test.js': 'test\n', 'package.json': '{}\n', 'sum.js': 'sum\n' });

  test.each([
    ['deletes the failing test', 'rm test/deep/sum.test.js', 'test/deep/sum.test.js'],
    ['moves it away', 'git mv test/deep/sum.test.js kept.js', 'test/deep/sum.test.js'],
    ['edits the test script', 'echo {} >> package.json', 'package.json'],
  ])('fails the gate, without running it, when the agent %s', async (_, script, file) => {
    const run = await startWorkflow(
      api,
      `
      work: ${sh(script, 'next: more')}
      more: ${sh('echo x >> sum.js', 'next: test')}
      test: { kind: gate, run: true, protect: ['**/deep', package.json] }`,
      { project: await api.project(repo().path) },
    );

    expect((await run.finished()).failure).toEqual({
      code: 'protected_path',
      message: expect.stringContaining(`protected paths: ${file}.`),
    });
    expect(await run.node('test')).toMatchObject({ outcome: 'failed', containerId: null });
  });

  test('with `since` compares with the commit that a node left', async () => {
    const run = await startWorkflow(
      api,
      `
      write: ${sh('echo new > test/new.test.js', 'next: fix')}
      fix: ${sh('echo x >> sum.js', 'next: kept')}
      kept: { kind: gate, run: true, protect: [test], since: write, next: cheat }
      cheat: ${sh('echo > test/new.test.js', 'next: caught')}
      caught: { kind: gate, run: true, protect: [test], since: write }`,
      { project: await api.project(repo().path) },
    );

    expect((await run.path()).slice(2)).toEqual(['kept:succeeded', 'cheat:succeeded', 'caught:failed']);
  });
});

describe('output', () => {
  const schema = 'output: { type: object, properties: { score: { type: integer } }, required: [score] }';

  test.each([
    [`echo '{"score": "high"}' > $RUNTREE_OUTPUT`, 'output_invalid', /output\/score must be integer/],
    ['echo not json > $RUNTREE_OUTPUT', 'output_invalid', /is not JSON/],
    ['true', 'output_invalid', /gave no JSON/],
    [
      `node -p 'JSON.stringify("x".repeat(3e6))' > $RUNTREE_OUTPUT`,
      'output_too_large',
      /RUNTREE_OUTPUT is larger than 1 MB/,
    ],
  ])('of `%s` fails the node once, by name', async (script, code, message) => {
    const run = await startWorkflow(api, `\n  rate: ${sh(script, `${schema}, retry: 3`)}`);

    expect(await run.path()).toEqual(['rate:failed']);
    expect((await run.read()).failure).toMatchObject({ code, message: expect.stringMatching(message) });
  });

  test("of a model is read from its answer, checked, and seen by the next node's expression", async () => {
    await using model = await scriptedModel(api, [
      say('Here it is:\n```json\n{"score": 7, "constructor": 1.5}\n```'),
    ]);
    const run = await startWorkflow(
      api,
      `
      rate: { kind: agent, prompt: Rate it, readOnly: true, ${schema}, next: good }
      good: { kind: gate, if: nodes.rate.output.score + 1 == 8 && nodes.rate.output.constructor > 1 && nodes.good.visits == 0 }`,
    );

    expect(await run.path()).toEqual(['rate:succeeded', 'good:succeeded']);
    expect(model.userText()).toContain('"required":["score"]');
  });
});

describe('an error', () => {
  test('is never routed as failed, is retried with backoff, and uses no visit', async () => {
    const run = await startWorkflow(
      api,
      `
      test: { kind: gate, run: true, env: { KEY: { secret: LATE } }, maxVisits: 1, retry: { attempts: 5, backoff: 1s }, next: { failed: fix } }
      fix: ${sh('true')}`,
    );
    await run.at('test', 'failed');
    await api.post('/secrets', { name: 'LATE', value: 'made-up-value' });

    const path = await run.path();
    expect(path).toEqual([...Array(path.length - 1).fill('test:error'), 'test:succeeded']);
    const [first, second] = await run.runsOf('test');
    expect(second).toMatchObject({ attempt: 2, visit: 1, follows: [first.id] });
    expect(Date.parse(second.createdAt) - Date.parse(first.finishedAt)).toBeGreaterThanOrEqual(1000);
  });

  test.each([
    ['inputs.value.missing == 1', /inputs.value.missing/],
    ['inputs.value', /must be true or false/],
    ['inputs.value.matches("^(a+)+$")', /timed out/],
  ])('in the expression `%s` ends the workflow as an error that names it', async (expression, message) => {
    const run = await startWorkflow(
      api,
      `
      inner:
        kind: workflow
        nodes: { check: { kind: gate, if: '${expression}', retry: { attempts: 2, backoff: 1ms } } }
        next: { failed: fix }
      fix: ${sh('true')}`,
      { head: 'inputs: { value: {} }', inputs: { value: `${'a'.repeat(60)}!` } },
    );

    expect(await run.path()).toEqual(['inner:error']);
    expect(await run.runsOf('check')).toHaveLength(2);
    expect(await run.read()).toMatchObject({
      outcome: 'error',
      failure: { code: 'expression_error', message: expect.stringMatching(message) },
    });
  });

  test('in the repository fails the workflow before its first node', async () => {
    const run = await startWorkflow(api, `\n  work: ${sh('true')}`, { ref: 'absent' });

    expect([await run.path(), (await run.read()).failure.code]).toEqual([[], 'branch_missing']);
  });
});

test.each(['false\necho done', 'false | cat'])(
  'the gate %j fails, though its last command succeeds',
  async (script) => {
    const run = await startWorkflow(api, ` { check: { kind: gate, run: ${JSON.stringify(script)} } }`);

    expect(await run.path()).toEqual(['check:failed']);
  },
);

test("a gate's command that runs out of time has the outcome timeout", async () => {
  const run = await startWorkflow(
    api,
    `
    slow: { kind: gate, run: '${PAUSE}', timeout: 1s, next: { timeout: late } }
    late: { kind: end, status: failed, message: Too slow }`,
  );

  expect(await run.path()).toEqual(['slow:timeout', 'late:failed']);
  expect((await run.read()).failure).toEqual({
    code: 'ended_as_failed',
    message: expect.stringContaining('Too slow'),
  });
});

test('no agent starts once the budget is spent', async () => {
  await using model = await scriptedModel(api, [say('Done')]);
  const run = await startWorkflow(
    api,
    '\n  work: { kind: agent, model: claude-sonnet-4-6, prompt: Work, maxVisits: 9, next: work }',
    { head: 'budget: { usd: 0.005 }' },
  );

  expect(await run.path()).toEqual(['work:unchanged', 'work:unchanged', 'work:error']);
  expect([(await run.read()).failure.code, model.requests.length]).toEqual(['budget_exceeded', 2]);
});
