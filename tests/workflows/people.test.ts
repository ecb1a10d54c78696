import { flatten } from '../../domain/run/tree';
import { PAUSE } from '../support/api';
import { sharedStack } from '../support/stack';
import { temporalOf } from '../support/temporal';
import { until } from '../support/until';
import { sh, startWorkflow } from '../support/workflow';

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
});

const decision = (run, choice) => api.send('POST', `/runs/${run.id}/decision`, { choice });

describe('a human node', () => {
  test('waits without a container or a slot, shows the work so far, and records who approved which commit', async () => {
    const run = await startWorkflow(
      api,
      `
      work: ${sh('echo b > a.txt', 'next: review')}
      review: { kind: human, message: 'Ship \${{ nodes.work.outcome }} work?', approvers: [admin], next: { approve: ship, reject: drop } }
      ship: { kind: end, gitWorkflow: branch }
      drop: { kind: end, status: cancelled }`,
    );
    const review = await run.at('review');

    expect(review).toMatchObject({
      engine: null,
      containerId: null,
      spec: { message: 'Ship succeeded work?', choices: ['approve', 'reject'] },
    });
    expect((await run.read()).status).toBe('waiting');
    await until('the sandboxes to be removed', async () => (await stack.resources()).length === 0);
    expect((await api.handle(review).diff()).toString()).toContain('+b');
    expect((await decision(review, 'timeout')).body.detail).toBe('choice: must be one of: approve, reject');
    expect((await decision(run, 'approve')).status).toBe(409);

    const { commit } = await run.node('work');
    expect(await run.decide('review', 'approve', 'Fine')).toMatchObject({
      status: 'succeeded',
      outcome: 'approve',
      decidedBy: 'admin',
      comment: 'Fine',
      commit,
    });
    expect(await run.path()).toEqual(['work:succeeded', 'review:approve', 'ship:succeeded']);
    expect(await run.texts('notice')).toEqual([
      expect.stringContaining(`Pushed ${commit.slice(0, 8)} to runtree/`),
    ]);

    for (const each of flatten(await run.tree())) {
      expect(each.queuedMs + each.runningMs + each.waitingMs).toBe(
        Date.parse(each.finishedAt) - Date.parse(each.createdAt),
      );
      expect([each.nodeId, each.waitingMs > 0]).toEqual([
        each.nodeId,
        [null, 'review'].includes(each.nodeId),
      ]);
    }
  });

  test('takes one of two decisions at once, and none from someone who is not an approver', async () => {
    const run = await startWorkflow(
      api,
      `
      open: { kind: human, next: { left: closed, right: closed } }
      closed: { kind: human, approvers: [lead], next: done }
      done: { kind: end }`,
    );
    const open = await run.at('open');

    const answers = await Promise.all([decision(open, 'left'), decision(open, 'right')]);

    expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
    expect((await run.node('open')).outcome).toBe(answers.find(({ status }) => status === 200).body.outcome);
    expect(await decision(await run.at('closed'), 'approve')).toMatchObject({
      status: 403,
      body: { detail: expect.stringContaining('Only lead') },
    });
    await run.cancel();
  });

  test('that times out approves nothing, and takes no decision afterwards', async () => {
    const run = await startWorkflow(
      api,
      `
      review: { kind: human, timeout: 1s, next: ship }
      ship: { kind: end }`,
    );

    expect(await run.path()).toEqual(['review:timeout']);
    expect(await run.read()).toMatchObject({ status: 'failed', failure: { code: 'timeout' } });
    expect(await decision(await run.node('review'), 'approve')).toMatchObject({
      status: 409,
      body: { detail: expect.stringContaining('run out') },
    });
  });

  test('whose rework breaks a test is not asked again until the gate has passed', async () => {
    const work = `case $(jq -r '.comment // .node // "start"' $RUNTREE_FEEDBACK) in 'Make it bold') echo bad;; test) echo ok mended;; *) echo ok;; esac > a.txt`;
    const run = await startWorkflow(
      api,
      `
      work: ${sh(work, 'maxVisits: 3, next: test')}
      test: { kind: gate, run: grep ok a.txt, next: { succeeded: review, failed: work } }
      review: { kind: human, next: { approve: ship, rework: work } }
      ship: { kind: end, gitWorkflow: pull_request }`,
    );

    await run.decide('review', 'rework', 'Make it bold');
    await run.decide('review', 'approve');

    expect(await run.path()).toEqual([
      ...['work:succeeded', 'test:succeeded', 'review:rework'],
      ...['work:succeeded', 'test:failed'],
      ...['work:succeeded', 'test:succeeded', 'review:approve', 'ship:succeeded'],
    ]);
  });
});

describe('an end that publishes', () => {
  const polish = sh('echo polished > a.txt', 'next: ship');

  test.each([
    ['', 'unchecked_commit'],
    ['requires: [polish]', undefined],
    ['requires: [polish, review]', 'unchecked_commit'],
  ])('after an approval and then a change, with "%s", fails as %s', async (requires, code) => {
    const run = await startWorkflow(
      api,
      `
      review: { kind: human, next: polish }
      polish: ${polish}
      ship: { kind: end, gitWorkflow: branch, ${requires} }`,
    );

    await run.decide('review', 'approve');

    expect((await run.finished()).failure?.code).toBe(code);
  });
});

test('a signal that comes early is kept, each passes one gate, and a gate can time out', async () => {
  const run = await startWorkflow(
    api,
    `
    hold: { kind: human, next: first }
    first: { kind: gate, signal: deployed, next: inner }
    inner: { kind: workflow, nodes: { second: { kind: gate, signal: deployed } }, next: pause }
    pause: { kind: gate, wait: 300ms, next: third }
    third: { kind: gate, signal: deployed, timeout: 200ms, next: { timeout: done } }
    done: { kind: end, output: ['\${{ nodes.first.output.build }}', '\${{ nodes.inner.output }}'] }`,
  );
  const send = (name, body) => api.send('POST', `/runs/${run.id}/signals/${name}`, JSON.stringify(body));

  expect((await send('deployed', { build: 'secret-free body' })).status).toBe(201);
  expect((await send('deplyed', {})).body.detail).toContain('Did you mean "deployed"?');
  expect((await send('deployed', 'x'.repeat(1_100_000))).status).toBe(413);
  expect((await send('deployed', { nul: '\0' })).status).toBe(400);
  await run.decide('hold', 'approve');
  await run.at('second');
  await send('deployed', 7);

  expect(await run.path()).toEqual([
    'hold:approve',
    'first:succeeded',
    'inner:succeeded',
    'pause:succeeded',
    'third:timeout',
    'done:succeeded',
  ]);
  expect((await run.read()).output).toEqual(['secret-free body', 7]);
  const pause = await run.node('pause');
  expect(Date.parse(pause.finishedAt) - Date.parse(pause.startedAt)).toBeGreaterThanOrEqual(300);
  expect((await send('deployed', {})).status).toBe(409);
});

test.each([
  ['a cancellation', (run) => run.cancel(), 'cancelled'],
  [
    'a cancellation in Temporal',
    (run, temporal) => temporal.workflow.getHandle(run.id).cancel(),
    'cancelled',
  ],
  ['a termination in Temporal', (run, temporal) => temporal.workflow.getHandle(run.id).terminate(), 'failed'],
])('%s ends every run below, and keeps their work', async (_, stop, status) => {
  const run = await startWorkflow(
    api,
    `
    fan:
      kind: workflow
      concurrency: 3
      parallel:
        deep: { kind: workflow, nodes: { work: ${sh(`echo partial > a.txt; ${PAUSE}`)} } }
        ask: { kind: human }
        sleep: { kind: gate, wait: 3d }
        later: ${sh('true')}`,
  );
  const work = await api.handle(await run.at('work', 'running')).paused();
  const ask = await run.at('ask');
  await using temporal = await temporalOf(stack);

  await stop(run, temporal);

  expect((await run.finished()).status).toBe(status);
  const below = await until('all runs to end', async () => {
    const runs = flatten(await run.tree()).slice(1);
    return runs.every(({ finishedAt }) => finishedAt) && runs;
  });
  expect(below.map(({ nodeId, status }) => `${nodeId}:${status}`)).toEqual(
    ['fan', 'deep', 'work', 'ask', 'sleep'].map((name) => `${name}:cancelled`),
  );
  expect((await work.diff()).toString()).toContain('+partial');
  expect([(await decision(ask, 'approve')).status, await stack.resources(`runtree.run=${work.id}`)]).toEqual([
    409,
    [],
  ]);
  for (const { id } of below) {
    await until(
      'its workflow to close',
      async () => (await temporal.workflow.getHandle(id).describe()).closeTime,
    );
  }
});
