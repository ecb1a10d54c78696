import { Stack } from '../tests/support/stack';
import { temporalOf } from '../tests/support/temporal';
import { until } from '../tests/support/until';
import { startWorkflow } from '../tests/support/workflow';
import { interleaved, type Row, times } from './measure';
import { msToFirstLine } from './watch';

const WORKFLOWS = 50;
const LOSSES = 3;
const APPROVALS_EACH = 100;

export async function approvals(): Promise<Row[]> {
  await using crowded = await new Stack().up();
  await using empty = await new Stack().up();
  await fillWithApprovals(crowded);

  /** The other stack's worker is frozen meanwhile, or its upkeep would slow both alike. */
  const starter = async (stack: Stack, other: Stack): Promise<() => Promise<number[]>> => {
    const task = await stack.admin.task('echo hello');
    return async () => {
      const worker = other.pid('worker');
      process.kill(worker, 'SIGSTOP');
      try {
        const delays = [];
        // The first wakes a worker that was frozen itself.
        for (let start = 0; start < 5; start++) delays.push(await msToFirstLine(stack.admin, task));
        return delays.slice(1);
      } finally {
        process.kill(worker, 'SIGCONT');
      }
    };
  };
  const sides = { ours: await starter(crowded, empty), baseline: await starter(empty, crowded) };
  const result = await interleaved({ rounds: 5 }, sides);
  const lost = await secondsToNoticeLoss(crowded);
  return [
    { what: 'First line while 5,000 approvals wait', unit: 'ms', ...result, target: { atMost: 1.2 } },
    {
      what: '… until a lost run is noticed, at worst',
      unit: 's',
      ours: lost,
      baseline: 120,
      target: { atMost: 1 },
    },
  ];
}

/** Each loss comes just after the one before was noticed, so it waits for a whole round of the watch. */
async function secondsToNoticeLoss(stack: Stack): Promise<number> {
  await using temporal = await temporalOf(stack);
  const waiting = await stack.sql(
    `SELECT id FROM runs WHERE kind = 'human' ORDER BY random() LIMIT ${LOSSES}`,
  );
  const seconds = [];
  for (const { id } of waiting) {
    await temporal.workflow.getHandle(id).terminate();
    const since = performance.now();
    await until('the loss to be noticed', async () => (await stack.admin.get(`/runs/${id}`)).finishedAt, 600);
    seconds.push((performance.now() - since) / 1000);
  }
  return Math.max(...seconds);
}

async function fillWithApprovals(stack: Stack): Promise<void> {
  const project = await stack.admin.project();
  const branches = times(APPROVALS_EACH, (index) => `ask${index}: { kind: human, message: Go on }`);
  const waiting = async (): Promise<number> =>
    (await stack.sql("SELECT count(*)::int FROM runs WHERE status = 'waiting' AND node_id LIKE 'ask%'"))[0]
      .count;

  for (let started = 1; started <= WORKFLOWS; started++) {
    await startWorkflow(stack.admin, `\n  fan: { kind: workflow, parallel: { ${branches.join(', ')} } }`, {
      project,
    });
    await until('the approvals to wait', async () => (await waiting()) === started * APPROVALS_EACH, 300);
  }
}
