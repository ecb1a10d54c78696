import { randomUUID } from 'node:crypto';
import { bash, say, scriptedModel } from '../support/model';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { addTrigger, saveWorkflow } from '../support/triggers';
import { sh, startWorkflow } from '../support/workflow';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const cli = (args, cwd?) => stack.cli(args, { cwd, env: { RUNTREE_TOKEN: api.token, CI: 'true' } });
const remove = ({ id }) => api.send('DELETE', `/runs/${id}`);
const refusal = (text) => ({ status: 409, body: { detail: expect.stringContaining(text) } });

/** The tables that hold work, logs, conversations or uploads of the project. */
async function tablesHolding(projectId) {
  const ofProject = ['work', 'diffs', 'snapshots'].map((table) => [table, 'project_id = $1']);
  const ofRuns = ['events', 'conversations', 'signals', 'left_aside', 'sandbox_facts'].map((table) => [
    table,
    'run_id IN (SELECT id FROM runs WHERE project_id = $1)',
  ]);
  const queries = [...ofProject, ...ofRuns].map(
    ([table, where]) => `SELECT '${table}' AS name FROM ${table} WHERE ${where}`,
  );
  return (await stack.sql(`${queries.join(' UNION ')} ORDER BY name`, [projectId])).map(({ name }) => name);
}

test('a deleted run takes its log, work, conversation and upload along, and its cost still counts', async () => {
  await using model = await scriptedModel(api, [
    bash('echo aside >> a.txt; git stash; echo b > b.txt'),
    say('Done'),
  ]);
  await cli(['run', '--model=claude-sonnet-4-6', 'Add b'], makeRepo().write({ 'new.txt': 'new\n' }).path);
  const [first] = (await api.get('/runs')).items;
  const { projectId, taskId } = first;
  const spent = async () => [
    (await api.get(`/projects/${projectId}`)).spentThisMonthUsd,
    (await api.get('/usage')).total,
  ];
  const second = await (
    await api.startAt(`/tasks/${taskId}/restart`, { agent: 'command', model: null, prompt: 'exit 1' })
  ).finished();
  const before = await spent();
  expect(before[0]).toBeGreaterThan(0);
  expect(await tablesHolding(projectId)).toEqual([
    'conversations',
    'diffs',
    'events',
    'left_aside',
    'sandbox_facts',
    'snapshots',
    'work',
  ]);

  expect(await cli(['delete', taskId])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is a task'),
  });
  expect(await cli(['delete', second.id])).toMatchObject({
    code: 0,
    stderr: `Its upload stays until these runs are deleted too: ${first.id.slice(0, 8)}\n`,
  });
  expect(await api.get(`/tasks/${taskId}`)).toMatchObject({
    latestRunId: first.id,
    status: 'succeeded',
    finishedAt: first.finishedAt,
  });
  expect(String(await api.handle(first).diff())).toContain('+b');

  expect(await remove(first)).toMatchObject({ status: 200, body: { uploadKeptFor: [] } });
  expect(await tablesHolding(projectId)).toEqual([]);
  for (const path of ['', '/events', '/diff', '/tree']) {
    expect((await api.send('GET', `/runs/${first.id}${path}`)).status).toBe(404);
  }
  expect((await api.get('/runs')).items).toEqual([]);
  expect(await spent()).toEqual(before);
  expect(await api.get(`/tasks/${taskId}`)).toMatchObject({
    latestRunId: null,
    status: null,
    containerId: null,
  });
  expect((await api.get(`/audit?subjectId=${first.id}`)).items[0]).toMatchObject({
    action: 'Delete a run',
    actor: 'admin',
    isConfirmed: true,
  });

  const third = await (await api.startAt(`/tasks/${taskId}/runs`)).finished();
  expect(third.failure.message).toContain('The uploaded checkout was deleted with its run');
  expect(await api.get(`/tasks/${taskId}`)).toMatchObject({
    latestRunId: third.id,
    attempt: 3,
    status: 'failed',
  });
});

test('a workflow run goes as a whole, once it has ended and nothing builds on it, and leaves none of its text', async () => {
  const word = randomUUID();
  const run = await startWorkflow(
    api,
    `
  write: ${sh('echo $WORD | tee b.txt; echo "\\"$WORD\\"" > $RUNTREE_OUTPUT', "env: { WORD: '${{ inputs.word }}' }, next: ask")}
  ask: { kind: human, message: '\${{ inputs.word }}?', next: done }
  done: { kind: end, status: failed, message: '\${{ nodes.write.output }}' }`,
    { head: 'inputs: { word: { type: string } }', inputs: { word } },
  );
  const ask = await run.at('ask');
  expect(await remove(run)).toMatchObject(refusal('The run is still waiting'));
  await run.decide('ask', 'approve', word);
  const { projectId } = await run.finished();
  const replay = await run.replay({ fromRunId: (await run.node('done')).id });
  await replay.finished();

  expect(await remove(ask)).toMatchObject(refusal(`a step of the workflow run ${run.id}`));
  expect(await remove(run)).toMatchObject(refusal(`Run ${replay.id} builds on this one`));
  expect((await remove(replay)).status).toBe(200);
  expect(String(await api.handle(await run.node('write')).diff())).toContain(word);
  expect((await remove(run)).status).toBe(200);

  expect(await tablesHolding(projectId)).toEqual([]);
  expect((await api.get('/tasks?includeNodes=true')).items).toEqual([]);
  expect((await stack.dump()).split('\n').filter((row) => row.includes(word))).toEqual([]);
});

test('what a trigger was sent goes with the run that it started', async () => {
  const word = randomUUID();
  const workflow = await saveWorkflow(api, { inputs: '{ word: { type: string } }' });
  const trigger = await addTrigger(api, {
    kind: 'webhook',
    workflowId: workflow.id,
    inputs: { word: '${{ payload.word }}' },
  });
  await trigger.call({ word });
  await trigger.call({ word: 'kept' });
  const deliveries = await trigger.handled(2);
  const run = await api.handle({ id: deliveries[0].starts[0].runId }).finished();
  expect(run.output).toEqual({ word });

  expect((await remove(run)).status).toBe(200);

  expect((await stack.dump()).split('\n').filter((row) => row.includes(word))).toEqual([]);
  expect(await Promise.all(deliveries.map(({ id }) => api.get(`/deliveries/${id}`)))).toMatchObject([
    { status: 'started', payload: null },
    { status: 'started', payload: { word: 'kept' } },
  ]);
});

test('a task goes on with its branch after the run that pushed it is deleted', async () => {
  const remote = makeRepo().clone('--bare');
  const first = await api.start('echo $RUNTREE_RUN_ID > b.txt', {
    project: await api.project(remote.path),
    gitWorkflow: 'branch',
  });
  const { branch } = await first.finished();
  const followUp = await api.startAt(`/runs/${first.id}/follow-up`, { prompt: 'true' });
  await followUp.finished();
  const replay = await api.startAt(`/runs/${first.id}/replay`, {});
  await replay.finished();

  expect(await remove(first)).toMatchObject(refusal(`Run ${followUp.id} builds on this one`));
  expect([(await remove(followUp)).status, (await remove(first)).status]).toEqual([200, 200]);
  const built = await api.startAt(`/runs/${replay.id}/follow-up`, { prompt: 'echo c > c.txt' });
  expect(await built.finished()).toMatchObject({ status: 'succeeded', branch });
  expect([(await remove(built)).status, (await remove(replay)).status]).toEqual([200, 200]);

  const again = await (await api.startAt(`/tasks/${first.taskId}/runs`)).finished();
  expect(again).toMatchObject({ status: 'succeeded', branch });
  expect(remote.git('show', `${branch}:b.txt`)).toBe(again.id);
});
