import { flatten } from '../../domain/run/tree';
import { bash, say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { sh, startSource, startWorkflow, workflowFile, workflowHandle } from '../support/workflow';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const reused = async (run) =>
  flatten(await run.tree()).flatMap(({ nodeId, reusedFromRunId }) => (reusedFromRunId ? nodeId : []));

test('from the start, it runs the frozen version on the same commit with other inputs', async () => {
  const repo = makeRepo({ 'a.txt': 'one\n' });
  const file = (word) =>
    workflowFile(
      `\n  say: ${sh(`echo ${word} $A $B $(cat a.txt)`, "env: { A: '${{ inputs.a }}', B: '${{ inputs.b }}' }")}`,
      'inputs: { a: {}, b: {} }',
      'greet',
    );
  const run = await startSource(api, file('hello'), {
    project: await api.project(repo.path),
    inputs: { a: 'a', b: 'b' },
  });
  await run.finished();
  const before = await run.tree();
  repo.commit({ 'a.txt': 'two\n' });
  await api.post('/workflows', { source: file('goodbye') });

  const replay = await run.replay({ inputs: { b: 'other' } });

  expect(await replay.finished()).toMatchObject({ replayOfRunId: run.id, attempt: 2 });
  expect(await replay.outputOf('say')).toEqual(['hello a other one']);
  expect(await run.tree()).toEqual(before);
  await expect(run.replay({ inputs: { c: 1 } })).rejects.toThrow('400 inputs.c');
  await expect(run.replay({ overrides: { prompt: 'x' } })).rejects.toThrow('400 overrides.prompt');
  await expect(run.replay({ fromRunId: replay.id })).rejects.toThrow('400 fromRunId');
});

test('from a node, earlier commits, outputs and approvals are reused and not paid for again', async () => {
  await using model = await scriptedModel(api, ({ prompt }) =>
    prompt.includes('Plan it')
      ? [bash('echo plan > plan.txt'), say('Use a map')]
      : [bash('cp plan.txt built.txt'), say('Built')],
  );
  const run = await startWorkflow(
    api,
    `
    plan: { kind: agent, model: claude-sonnet-4-6, prompt: Plan it, next: review }
    review: { kind: human, next: build }
    build: { kind: agent, model: claude-sonnet-4-6, prompt: 'Build: \${{ nodes.plan.output }}' }`,
  );
  await run.decide('review', 'approve', 'Go on');
  await run.finished();
  const [plan, , build] = (await run.tree()).children;

  const replay = await run.replay({ fromRunId: build.id, overrides: { model: 'claude-haiku-4-5' } });

  expect(await replay.path()).toEqual(['plan:succeeded', 'review:approve', 'build:succeeded']);
  expect(model.requests.slice(4).map(({ model }) => model)).toEqual(['claude-haiku-4-5', 'claude-haiku-4-5']);
  expect(model.userText(4)).toMatch(/Build: Use a map[^]*Go on/);
  expect(await replay.node('plan')).toMatchObject({
    reusedFromRunId: plan.id,
    commit: plan.commit,
    output: 'Use a map',
    costUsd: 0,
    containerId: null,
  });
  expect(await api.handle(await replay.node('plan')).diff()).toEqual(await api.handle(plan).diff());
  expect(await replay.read()).toMatchObject({
    totalCostUsd: (await replay.node('build')).costUsd,
    changes: { files: 2 },
  });

  const again = workflowHandle(
    api,
    await api.post(`/runs/${(await replay.node('build')).id}/replay`, {
      overrides: { prompt: 'Build otherwise' },
    }),
  );
  await again.finished();
  expect((await again.node('plan')).reusedFromRunId).toBe(plan.id);
  expect((await again.node('build')).spec).toMatchObject({
    prompt: 'Build otherwise',
    model: 'claude-haiku-4-5',
  });
});

test('from a later visit inside a branch, the other branches and the earlier visits are reused', async () => {
  const run = await startWorkflow(
    api,
    `
    fan:
      kind: workflow
      parallel:
        loop:
          kind: workflow
          nodes:
            add: ${sh('echo $WORD >> words.txt', "env: { WORD: '${{ inputs.word }}' }, maxVisits: 2, next: enough")}
            enough: { kind: gate, if: nodes.add.visits == 2, next: { failed: add } }
        other: ${sh('echo other > other.txt')}
      next: show
    show: ${sh('cat words.txt other.txt')}`,
    { head: 'inputs: { word: { default: old } }' },
  );
  await run.finished();

  const replay = await run.replay({ fromRunId: (await run.node('add')).id, inputs: { word: 'new' } });

  await replay.finished();
  expect(await replay.outputOf('show')).toEqual(['old', 'new', 'other']);
  expect((await reused(replay)).sort()).toEqual(['add', 'enough', 'other']);
});

test('from a pick, a person chooses again among the same candidates; a double click starts one replay', async () => {
  const run = await startWorkflow(
    api,
    `
    best:
      kind: workflow
      parallel: { left: ${sh('echo left > a.txt')}, right: ${sh('echo right > a.txt')} }
      pick: { human: {} }`,
  );
  const { id: fromRunId } = await run.decide('pick', 'left');
  await run.finished();

  const replay = await run.replay({ fromRunId });
  await expect(run.replay({ fromRunId })).rejects.toThrow('409 The same replay');
  await replay.decide('pick', 'right');

  expect((await replay.finished()).commit).toBe((await run.node('right')).commit);
  expect(await reused(replay)).toEqual(['left', 'right']);
});

test("from a node's last try, it takes the new inputs", async () => {
  const run = await startWorkflow(
    api,
    `
    check: { kind: gate, if: inputs.ok, retry: { attempts: 2, backoff: 1ms, on: [failed] } }`,
    { head: 'inputs: { ok: { type: boolean, default: false } }' },
  );
  await run.finished();

  const replay = await run.replay({ fromRunId: (await run.node('check')).id, inputs: { ok: true } });

  expect(await replay.path()).toEqual(['check:failed', 'check:succeeded']);
});

test('nothing that was made for another item is reused', async () => {
  const run = await startWorkflow(
    api,
    `
    fan:
      kind: workflow
      each: inputs.items
      nodes:
        one: { kind: workflow, nodes: { made: { kind: end, output: '\${{ item }}' } }, next: two }
        two: { kind: end, output: '\${{ nodes.one.output }}' }`,
    { head: 'inputs: { items: { type: array } }', inputs: { items: ['a', 'b', 'c'] } },
  );
  await run.finished();

  const replay = await run.replay({
    fromRunId: (await run.node('two')).id,
    inputs: { items: ['a', 'x', 'y'] },
  });

  expect((await replay.finished()).output.map(({ output }) => output)).toEqual(['a', 'x', 'y']);
  expect(await reused(replay)).toEqual(['0']);
});
