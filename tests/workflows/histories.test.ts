// Runs in flight are replayed by whichever version of the code is there when they wake. `histories/` has
// recordings of each kind of life that a run can have; never replace one that a release has made.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { flatten } from '../../domain/run/tree';
import { PACKAGE_ROOT } from '../../server/settings';
import { ASK, modelReplying } from '../messages/support';
import { PAUSE } from '../support/api';
import { bash } from '../support/model';
import { Stack } from '../support/stack';
import { temporalOf } from '../support/temporal';
import { until } from '../support/until';
import { sh, startWorkflow } from '../support/workflow';

const FOLDER = join(PACKAGE_ROOT, 'tests/histories');
const workflowBundle = { codePath: join(PACKAGE_ROOT, 'dist/bundles/workflows.js') };

beforeAll(async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging: { filter: 'off' } } });
  if (process.env.RECORD_HISTORIES) await record(process.env.RECORD_HISTORIES);
});
afterAll(() => Runtime.instance().shutdown());

const recorded = () =>
  readdirSync(FOLDER).map((name) => ({
    name,
    history: JSON.parse(readFileSync(join(FOLDER, name), 'utf8')),
  }));
const idOf = (history) =>
  JSON.parse(atob(history.events[0].workflowExecutionStartedEventAttributes.input.payloads[0].data)).runId;

test('every recorded history replays on the current code', async () => {
  const types = new Set();
  for (const { name, history } of recorded()) {
    types.add(history.events[0].workflowExecutionStartedEventAttributes.workflowType.name);
    const error = await Worker.runReplayHistory({ workflowBundle }, history, idOf(history)).catch(String);
    expect([name, error]).toEqual([name, undefined]);
  }
  expect([...types].sort()).toEqual(['agentRun', 'stepRun', 'workflowRun']);
});

test('a history that the code no longer follows is caught', async () => {
  const { history } = recorded().find(({ name }) => name.endsWith('agent.json'));
  const changed = JSON.parse(JSON.stringify(history).replace('collectWork', 'removeSandbox'));

  await expect(Worker.runReplayHistory({ workflowBundle }, changed, idOf(history))).rejects.toThrow(
    /nondeterminism/i,
  );
});

async function record(version) {
  await using stack = await new Stack(undefined, { RUNTREE_SLOTS: '1' }).up();
  await using _ = await modelReplying(stack.admin, [bash(`${ASK} --default half-up`), bash(ASK)]);
  const run = await startWorkflow(
    stack.admin,
    `
    fan:
      kind: workflow
      parallel:
        agent: ${sh('echo b > a.txt')}
        asking: { kind: agent, prompt: Round., limits: { answerSeconds: 1 } }
        queued: { kind: gate, run: true }
        decided: { kind: human, timeout: 1d }
        timed-out: { kind: gate, signal: never, timeout: 100ms }
        erring: { kind: gate, run: true, env: { KEY: { secret: ABSENT } }, retry: { attempts: 2, backoff: 1s } }
      next: { failed: cancelled-group }
    cancelled-group:
      kind: workflow
      parallel: { cancelled-work: ${sh(PAUSE)}, cancelled-wait: { kind: gate, wait: 1d }, cancelled-in-queue: ${sh('true')} }`,
  );
  await run.decide('decided', 'approve');
  await stack.admin.handle(await run.at('cancelled-work', 'running')).paused();
  await run.cancel();
  await run.finished();

  await using temporal = await temporalOf(stack);
  for (const { id, nodeId } of flatten(await run.tree())) {
    const handle = temporal.workflow.getHandle(id);
    await until('its workflow to close', async () => (await handle.describe()).closeTime);
    const anonymous = (key, value) =>
      key === 'taskQueue'
        ? { name: 'recorded' }
        : ['identity', 'stackTrace'].includes(key)
          ? undefined
          : value;
    const history = JSON.parse(historyToJSON(await handle.fetchHistory()), anonymous);
    writeFileSync(join(FOLDER, `${version}-${nodeId ?? 'root'}.json`), `${JSON.stringify(history)}\n`);
  }
}
