import { PAUSE } from '../support/api';
import { say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { pathOf, sh, startWorkflow, workflowFile } from '../support/workflow';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const write = (text, file = 'a.txt') => sh(`echo ${text} > ${file}; echo '"${text}"' > $RUNTREE_OUTPUT`);

describe('merge', () => {
  test('joins the work of all branches, and lists their results in order', async () => {
    const run = await startWorkflow(
      api,
      `
      first: ${sh('echo first > first.txt', 'next: fan')}
      fan:
        kind: workflow
        parallel:
          zebra: ${write('z', 'z.txt')}
          idle: { kind: gate, run: test ! -e z.txt }
          ant: ${write('y', 'y.txt')}
        next: after
      after: ${sh('cat *.txt')}`,
    );

    expect(await run.path()).toEqual(['first:succeeded', 'fan:succeeded', 'after:unchanged']);
    expect(await run.outputOf('after')).toEqual(['a', 'first', 'y', 'z']);
    expect(await run.node('fan')).toMatchObject({
      changes: { files: 2 },
      output: [
        { key: 'zebra', outcome: 'succeeded', output: 'z' },
        { key: 'idle', exitCode: 0 },
        { key: 'ant', output: 'y' },
      ],
    });
  });

  test('fails if a branch does, without cancelling the others, and passes on how that one ended', async () => {
    const run = await startWorkflow(
      api,
      `
      fan:
        kind: workflow
        parallel:
          inner: { kind: workflow, nodes: { lint: { kind: gate, run: echo unused import; exit 1 } } }
          slow: ${sh(`${PAUSE}; echo b > a.txt`)}
        next: { failed: fix }
      fix: ${sh(`cat a.txt; jq -r '.failed[] | .node, .logTail' $RUNTREE_FEEDBACK`)}`,
    );
    await run.at('inner', 'failed');
    await (await api.handle(await run.at('slow', 'running')).paused()).resume();

    expect(await run.path()).toEqual(['fan:failed', 'fix:unchanged']);
    expect(pathOf(await run.node('fan'))).toEqual(['inner:failed', 'slow:succeeded']);
    expect(await run.outputOf('fix')).toEqual(['a', 'inner/lint', 'unused import']);
  });

  const clashing = (more) => `
    fan:
      kind: workflow
      parallel: { one: ${write('one')}, two: ${write('two')}, other: ${write('other', 'other.txt')}, three: ${write('three')} }
      ${more}`;

  test('hands each clash to onConflict as a half-merged checkout, and goes on', async () => {
    const repo = makeRepo();
    const resolver = sh("git status --short a.txt; sed -i -E '/^(<{7}|={7}|>{7})/d' a.txt");
    const run = await startWorkflow(api, clashing(`onConflict: ${resolver}`), {
      project: await api.project(repo.path),
    });

    expect((await run.finished()).status).toBe('succeeded');
    expect((await run.runsOf('onConflict')).map(({ spec }) => spec.merge.key)).toEqual(['two', 'three']);
    expect(await run.outputOf('onConflict')).toEqual(['UU a.txt']);
    const result = repo.patched(await run.diff());
    expect([result.read('a.txt'), result.read('other.txt')]).toEqual(['one\ntwo\nthree\n', 'other\n']);
  });

  test.each([
    ['there is no onConflict', '', /two clashes .* in a.txt/],
    ['onConflict leaves the markers', `onConflict: ${sh('true')}`, /still unresolved in a.txt/],
  ])('has the outcome conflict if %s', async (_, more, message) => {
    const run = await startWorkflow(api, clashing(more));

    expect(await run.path()).toEqual(['fan:conflict']);
    expect(await run.read()).toMatchObject({
      changes: { files: 0 },
      failure: { code: 'merge_conflict', message: expect.stringMatching(message) },
    });
  });

  test.each([
    ['a binary clash is left as it lies', String.raw`printf "\0$SIDE" > logo.bin`, 'true', 'fan:conflict'],
    [
      'a binary clash is staged',
      String.raw`printf "\0$SIDE" > logo.bin`,
      'git add logo.bin',
      'fan:succeeded',
    ],
    [
      'the last of many clashes keeps its markers',
      'for n in $(seq 101 205); do echo $SIDE > $n; done',
      'for n in $(seq 101 204); do echo both > $n; done; git add .',
      'fan:conflict',
    ],
  ])('when %s, it ends accordingly', async (_, work, resolve, expected) => {
    const run = await startWorkflow(
      api,
      `
      fan:
        kind: workflow
        parallel: { one: ${sh(work, 'env: { SIDE: one }')}, two: ${sh(work, 'env: { SIDE: two }')} }
        onConflict: ${sh(resolve)}`,
    );

    expect(await run.path()).toEqual([expected]);
  });

  test('is a new commit, on which the gates of its branches run again', async () => {
    const run = await startWorkflow(
      api,
      `
      fan:
        kind: workflow
        each: [x, y]
        nodes:
          work: ${sh('touch $NAME', "env: { NAME: '${{ item }}' }, next: test")}
          test: { kind: gate, run: 'test ! -e x -o ! -e y' }
        next: ship
      ship: { kind: end, gitWorkflow: branch }`,
    );

    expect(await run.path()).toEqual(['fan:succeeded', 'fan/0/test:failed']);
  });
});

test('first takes the first success and cancels the rest', async () => {
  const run = await startWorkflow(
    api,
    `
    race:
      kind: workflow
      pick: first
      parallel:
        slow: ${sh(`echo slow > a.txt; ${PAUSE}`)}
        broken: { kind: gate, if: 'false' }
        quick: { kind: workflow, nodes: { go: { kind: human, next: work }, work: ${write('quick')} } }`,
  );
  await api.handle(await run.at('slow', 'running')).paused();
  await run.decide('go', 'approve');

  expect(await run.finished()).toMatchObject({
    status: 'succeeded',
    output: 'quick',
    message: 'Picked quick',
  });
  expect(pathOf(await run.node('race'))).toEqual(['slow:cancelled', 'broken:failed', 'quick:succeeded']);
  expect((await run.diff()).toString()).toMatch(/-a\n\+quick\n$/);
  await until('the sandboxes to be removed', async () => (await stack.resources()).length === 0);
});

describe('a pick among those that succeeded', () => {
  const candidates = (pick, routes = 'ship') => `
    best:
      kind: workflow
      parallel: { left: ${write('left')}, broken: ${sh('false')}, right: ${write('right')} }
      pick: ${pick}
      next: ${routes}
    ship: { kind: end, gitWorkflow: branch, output: '\${{ nodes.best.output }}' }`;

  test('by a person approves the winner, and keeps the loser for comparison', async () => {
    const run = await startWorkflow(api, candidates('{ human: { message: Which? } }'));
    expect((await run.at('pick')).spec.choices).toEqual(['left', 'right', 'reject']);

    const { commit } = await run.decide('pick', 'right');

    expect(await run.finished()).toMatchObject({ status: 'succeeded', output: 'right', commit });
    expect((await run.node('right')).commit).toBe(commit);
    expect((await api.handle(await run.node('left')).diff()).toString()).toContain('+left');
  });

  test('by a person who rejects all has the outcome reject, with the comment', async () => {
    const run = await startWorkflow(
      api,
      `${candidates('{ human: {} }', '{ succeeded: ship, reject: again }')}
    again: ${sh(`cat a.txt; jq -r '.failed[].comment // empty' $RUNTREE_FEEDBACK`)}`,
    );

    await run.decide('pick', 'reject', 'Neither will do');

    expect(await run.path()).toEqual(['best:reject', 'again:unchanged']);
    expect(await run.outputOf('again')).toEqual(['a', 'Neither will do']);
  });

  test('by a judge, who sees each diff and must name one of them', async () => {
    await using model = await scriptedModel(api, () => [
      say(`{"winner": "${model.requests.length === 1 ? 'broken' : 'left'}"}`),
    ]);
    const run = await startWorkflow(
      api,
      candidates('{ judge: { prompt: Pick the best, retry: { attempts: 2, backoff: 1ms, on: [failed] } } }'),
    );

    expect(await run.finished()).toMatchObject({ status: 'succeeded', output: 'left' });
    expect(model.userText()).toMatch(
      /Pick the best[^]*Candidate left[^]*\+left[^]*Candidate right[^]*\+right/,
    );
    expect((await run.runsOf('pick')).map(({ failure }) => failure?.code)).toEqual([
      'output_invalid',
      undefined,
    ]);
  });

  test('fails without asking if there are none', async () => {
    const run = await startWorkflow(
      api,
      "\n  best: { kind: workflow, parallel: { no: { kind: gate, if: 'false' } }, pick: { human: {} } }",
    );

    expect(await run.path()).toEqual(['best:failed']);
    expect(await run.runsOf('pick')).toEqual([]);
  });
});

test('each runs its items `concurrency` at a time; its body sees the item and the nodes around it', async () => {
  const run = await startWorkflow(
    api,
    `
    plan: { kind: workflow, nodes: { list: { kind: end, output: [{ n: 1 }, { n: 2 }, { n: 3 }] } }, next: fan }
    fan:
      kind: workflow
      each: nodes.plan.output
      concurrency: 2
      nodes:
        hold: { kind: gate, signal: go, next: done }
        done: { kind: end, output: '\${{ item.n * size(nodes.plan.output) }}' }
      next: none
    none: { kind: workflow, each: [], nodes: { never: { kind: end, status: failed } } }`,
  );
  const go = () => api.post(`/runs/${run.id}/signals/go`);

  await run.at('fan');
  expect((await run.node('fan')).children).toHaveLength(2);
  await Promise.all([go(), go(), go()]);

  expect(await run.path()).toEqual(['plan:succeeded', 'fan:succeeded', 'none:succeeded']);
  expect((await run.node('fan')).output.map(({ output }) => output)).toEqual([3, 6, 9]);
});

test('a used workflow gets its inputs, sees nothing else, and is frozen when the run begins', async () => {
  const save = (factor) =>
    api.post('/workflows', {
      source: workflowFile(
        `\n  done: { kind: end, output: ['\${{ inputs.n * ${factor} }}', '\${{ inputs.unit }}', '\${{ trigger }}'] }`,
        'inputs: { n: { type: integer }, unit: { default: m } }',
        'scale',
      ),
    });
  const { id } = await save(2);
  const run = await startWorkflow(
    api,
    `
    hold: { kind: human, next: all }
    all: { kind: workflow, each: '[1, 2]', uses: scale, inputs: { n: '\${{ item }}' }, next: wrong }
    wrong: { kind: workflow, uses: scale, inputs: { n: '\${{ nodes.hold.comment }}' } }`,
  );

  expect(await save(100)).toMatchObject({ id, version: 2 });
  await run.decide('hold', 'approve', 'text');

  expect((await run.finished()).failure.message).toContain('inputs.n: must be of type integer');
  expect((await run.node('all')).output.map(({ output }) => output)).toEqual([
    [2, 'm', null],
    [4, 'm', null],
  ]);
  expect((await api.get(`/workflows/${id}?version=1`)).source).toContain('* 2');
});
