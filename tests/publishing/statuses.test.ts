import { CART, FIX, TEST } from '../support/cart';
import { forgeProxy } from '../support/forge-proxy';
import { startGitea } from '../support/gitea';
import { bash, say, scriptedModel } from '../support/model';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { sh, startWorkflow, workflowHandle } from '../support/workflow';

const STATUS = 'runtree/verified';
const CHECKED = `
      work: ${sh('echo b > a.txt', 'next: test')}
      test: { kind: gate, run: grep b a.txt, next: ship }`;

let stack, api, gitea, ann;
beforeAll(async () => {
  stack = await sharedStack();
  gitea = await startGitea();
  ann = await gitea.user('ann');
});
beforeEach(async () => (api = await stack.newWorkspace()));
afterAll(() => gitea.stop());

const statusOf = (repo, commit, state) =>
  until(`a status of ${state}`, async () =>
    (await repo.statuses(commit)).find((each) => each.state === state),
  );

test('branch protection lets a verified commit in, and keeps a plain task out', async () => {
  const repo = await ann.repo('protected');
  await repo.requireChecks([STATUS]);
  const project = await repo.project(api);
  const task = await api.start('echo c > c.txt', { project, gitWorkflow: 'pull_request' });
  const workflow = await startWorkflow(
    api,
    `${CHECKED}\n      ship: { kind: end, gitWorkflow: pull_request }`,
    { project },
  );
  const [plain, checked] = [await task.finished(), await workflow.finished()];

  expect(await repo.statuses(checked.commit)).toEqual([
    { name: STATUS, state: 'success', description: 'Passed (test).', url: `${api.url}/runs/${checked.id}` },
  ]);
  expect(await api.get(`/runs/${checked.id}/receipt`)).toMatchObject({
    ...{ verdict: 'verified', commit: checked.commit },
    gates: [
      { name: 'test', verdict: 'passed', commands: [{ command: 'grep b a.txt' }], image: expect.any(String) },
    ],
  });
  expect(await repo.statuses(plain.commit)).toEqual([]);
  expect((await repo.call('GET', `/pulls/${plain.pullRequest.number}`)).body).toContain(
    '**Nothing was verified**',
  );

  const refusal = () =>
    repo.call('POST', `/pulls/${plain.pullRequest.number}/merge`, { Do: 'merge' }).catch(String);
  await until('the refusal', async () => /required status checks/i.test(await refusal()));
  await repo.merge(checked.pullRequest.number);
  expect(await repo.read('a.txt')).toBe('b\n');
});

test('the built-in workflow takes an issue to a pull request with its findings and a green status', async () => {
  const repo = await ann.repo('proven', CART);
  const { name } = await repo.project(api);
  const issue = await repo.issue('The total goes negative', 'Stop it at zero');
  await using model = await scriptedModel(api, [bash(`${FIX}; ${TEST}`), say('Fixed')]);
  const args = `run --workflow change --project ${name} --issue ${issue} --detach --json`.split(' ');
  const run = workflowHandle(api, (await stack.cli(args, { env: { RUNTREE_TOKEN: api.token } })).json());
  await run.decide('review', 'approve');
  const { title, commit, pullRequest } = await run.finished();

  expect([title, model.userText()]).toEqual([
    'The total goes negative',
    expect.stringContaining('Stop it at zero'),
  ]);
  expect(await repo.call('GET', `/pulls/${pullRequest.number}`)).toMatchObject({
    title,
    body: expect.stringMatching(/✓ The new tests fail without this change.*claim.*Fixed.*Closes #1/s),
  });
  expect(await repo.statuses(commit)).toMatchObject([{ name: STATUS, state: 'success' }]);
});

test('a refused status loses no work and says so, and one that meets an outage comes later', async () => {
  const repo = await ann.repo('refusing');
  let answers = () => 403;
  await using proxy = await forgeProxy(gitea.url, (call) => /^POST .*\/statuses\//.test(call) && answers());
  const project = await repo.project(api, { forge: { kind: 'gitea', apiUrl: `${proxy.url}/api/v1` } });
  const run = await startWorkflow(api, `${CHECKED}\n      ship: { kind: end, gitWorkflow: pull_request }`, {
    project,
  });

  const { commit, ...refused } = await run.finished();
  expect(refused).toMatchObject({
    ...{ status: 'succeeded', pullRequest: { number: 1 } },
    message: expect.stringMatching(/^The work is pushed, but its commit status .* needs the scopes/),
  });
  await until('the job to give up', async () => {
    return (await stack.sql('SELECT FROM jobs WHERE owner_id = $1', [run.id])).length === 0;
  });
  expect(await repo.statuses(commit)).toEqual([]);

  const outage = [502, 502];
  answers = () => outage.shift();
  const again = workflowHandle(api, await api.post(`/runs/${run.id}/publish`, {}));
  expect(await again.finished()).toMatchObject({ status: 'succeeded', message: null });
  await statusOf(repo, commit, 'success');
  expect(outage).toEqual([]);
});

test('the status is no CI to wait for, and turns red when a later gate fails', async () => {
  const repo = await ann.repo('later');
  const nodes = `${CHECKED}
      ship: { kind: workflow, nodes: { push: { kind: end, gitWorkflow: branch } }, next: ci }
      ci: { kind: gate, checks: true, timeout: 1s, next: { timeout: audit } }
      audit: { kind: gate, run: 'false', next: { failed: hold } }
      hold: { kind: human, next: done }
      done: { kind: end }`;
  const run = await startWorkflow(api, nodes, { project: await repo.project(api) });
  const { commit } = await run.at('hold');

  expect((await run.node('ci')).failure.message).toContain('No check has been reported');
  expect((await statusOf(repo, commit, 'failure')).description).toBe('Did not pass (audit).');
  expect((await repo.call('GET', `/statuses/${commit}`)).map(({ status }) => status)).toEqual(['failure']);
  await run.cancel();
});

test('a gate that is cancelled after the push turns the status red, and a replay that passes it green', async () => {
  const repo = await ann.repo('replayed');
  const nodes = `${CHECKED}
      ship: { kind: workflow, nodes: { push: { kind: end, gitWorkflow: branch } }, next: audit }
      audit: { kind: gate, run: 'sleep "$PAUSE"', env: { PAUSE: '\${{ inputs.seconds }}' } }`;
  const run = await startWorkflow(api, nodes, {
    project: await repo.project(api),
    head: 'inputs: { seconds: { type: integer, default: 600 } }',
  });
  const audit = await run.at('audit', 'running');
  await run.cancel();
  const { commit } = await run.finished();

  expect((await statusOf(repo, commit, 'failure')).description).toBe('Did not finish (audit).');

  const replay = await run.replay({ fromRunId: audit.id, inputs: { seconds: 0 } });
  expect(await replay.finished()).toMatchObject({ status: 'succeeded' });
  expect((await replay.node('ship')).reusedFromRunId).not.toBeNull();
  expect(await statusOf(repo, commit, 'success')).toMatchObject({
    description: 'Passed (test, audit).',
    url: `${api.url}/runs/${replay.id}`,
  });
});

test('a gate that has lost a race does not count against the commit', async () => {
  const nodes = `${CHECKED}
      ship: { kind: workflow, pick: first, parallel: { slow: { kind: gate, run: sleep 600 }, fast: { kind: gate, if: 'true' } } }`;
  const run = await startWorkflow(api, nodes);
  await run.finished();

  expect(await run.node('slow')).toMatchObject({ status: 'cancelled' });
  expect(await api.get(`/runs/${run.id}/receipt`)).toMatchObject({
    verdict: 'verified',
    gates: [{ name: 'test' }],
  });
});
