import { flatten } from '../../domain/run/tree';
import { sharedStack } from '../support/stack';
import { sh, startWorkflow, workflowFile } from '../support/workflow';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const STAGING = { head: 'inputs: { env: { default: staging } }' };
const toProd = async (run, node = 'deploy') =>
  run.replay({ fromRunId: (await run.node(node)).id, inputs: { env: 'prod' } });
const ranAgain = async (run) =>
  flatten(await run.tree()).flatMap(({ nodeId, reusedFromRunId }) =>
    nodeId && !reusedFromRunId ? nodeId : [],
  );

test('a replay with other inputs asks again and runs the changed gates, and reuses the rest', async () => {
  const run = await startWorkflow(
    api,
    `
    ask: { kind: human, message: 'Deploy to \${{ inputs.env }}?', next: build }
    build: ${sh('echo b > a.txt', 'next: same')}
    same: { kind: gate, if: inputs.env != '', next: smoke }
    smoke: { kind: gate, run: echo $TARGET, env: { TARGET: '\${{ inputs.env }}' }, next: deploy }
    deploy: { kind: end, requires: [smoke] }`,
    STAGING,
  );
  await run.decide('ask', 'approve');
  await run.finished();

  const replay = await toProd(run);

  expect((await replay.decide('ask', 'approve')).spec.message).toBe('Deploy to prod?');
  expect((await replay.finished()).status).toBe('succeeded');
  expect(await ranAgain(replay)).toEqual(['ask', 'smoke', 'deploy']);
  expect(await replay.outputOf('smoke')).toEqual(['prod']);
});

test('an `if` that the new inputs make false takes its other route', async () => {
  const run = await startWorkflow(
    api,
    `
    safe: { kind: gate, if: inputs.env == 'staging', next: deploy }
    deploy: { kind: end }`,
    STAGING,
  );
  await run.finished();

  expect(await (await toProd(run)).path()).toEqual(['safe:failed']);
});

test('a signal is awaited again for other inputs, and a reviewer answers again', async () => {
  const verdict = `jq -n '{ ok: (env.TARGET == "staging") }' > "$RUNTREE_OUTPUT"`;
  const run = await startWorkflow(
    api,
    `
    window: { kind: gate, signal: open, next: review }
    review: ${sh(verdict, "readOnly: true, output: { type: object }, env: { TARGET: '${{ inputs.env }}' }, next: safe")}
    safe: { kind: gate, if: nodes.review.output.ok, next: deploy }
    deploy: { kind: end }`,
    STAGING,
  );
  await api.post(`/runs/${run.id}/signals/open`, {});
  await run.finished();

  const replay = await toProd(run);
  await replay.at('window');
  await api.post(`/runs/${replay.id}/signals/open`, {});

  expect(await replay.path()).toEqual(['window:succeeded', 'review:succeeded', 'safe:failed']);
});

test('approvals in a used workflow, in merged branches and of a pick are asked again, and the work is kept', async () => {
  const signOff = '\n  sign: { kind: human, next: ok }\n  ok: { kind: end }';
  await api.post('/workflows', { source: workflowFile(signOff, '', 'sign-off') });
  const run = await startWorkflow(
    api,
    `
    both:
      kind: workflow
      parallel: { one: ${sh('touch one')}, two: ${sh('touch two')}, owner: { kind: workflow, uses: sign-off } }
      next: best
    best:
      kind: workflow
      parallel: { left: { kind: end }, right: { kind: end } }
      pick: { human: {} }
      next: deploy
    deploy: { kind: end }`,
    STAGING,
  );
  await run.decide('sign', 'approve');
  await run.decide('pick', 'left');
  const { commit } = await run.finished();

  const replay = await toProd(run);
  await replay.decide('sign', 'approve');
  await replay.decide('pick', 'left');

  expect(await replay.finished()).toMatchObject({ status: 'succeeded', commit });
  expect(await ranAgain(replay)).toEqual(['both', 'owner', 'sign', 'best', 'pick', 'deploy']);
});

test('an answer that differs the second time ends the reuse', async () => {
  const run = await startWorkflow(
    api,
    `
    ask: { kind: human, next: { approve: deploy, reject: deploy } }
    deploy:
      kind: workflow
      nodes:
        first: { kind: gate, if: nodes.ask.outcome == 'approve', next: second }
        second: { kind: end }`,
    STAGING,
  );
  await run.decide('ask', 'approve');
  await run.finished();

  const replay = await toProd(run, 'second');
  await replay.decide('ask', 'reject');

  expect(await replay.path()).toEqual(['ask:reject', 'deploy:failed']);
});

test('a replay tells an agent the end of a log that has since been pruned', async () => {
  const run = await startWorkflow(
    api,
    `
    test: { kind: gate, run: echo expected 2; false, next: { failed: fix } }
    fix: ${sh('jq -r .logTail $RUNTREE_FEEDBACK')}`,
  );
  await run.finished();
  await stack.sql(`BEGIN; SET LOCAL runtree.pruning = on;
    UPDATE runs SET log_pruned_at = now() WHERE root_run_id = '${run.id}';
    DELETE FROM events USING runs WHERE run_id = runs.id AND root_run_id = '${run.id}'; COMMIT`);

  const replay = await run.replay({ fromRunId: (await run.node('fix')).id });

  await replay.finished();
  expect(await replay.outputOf('fix')).toContain('expected 2');
});
