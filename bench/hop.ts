import { randomUUID } from 'node:crypto';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { Stack } from '../tests/support/stack';
import { temporalOf } from '../tests/support/temporal';
import { workflowFile } from '../tests/support/workflow';
import { interleaved, msRow, type Row, timed, times } from './measure';
import { profile } from './profile';
import { watch } from './watch';

const HOPS = 50;

export async function hop(): Promise<Row[]> {
  await using stack = await new Stack().up();
  await using temporal = await temporalOf(stack);
  const api = stack.admin;
  const { id: projectId } = await api.project();

  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const taskQueue = 'floor';
  const connection = await NativeConnection.connect({ address: stack.record.temporalAddress });
  const worker = await Worker.create({
    connection,
    taskQueue,
    workflowsPath: require.resolve('./floor-workflows'),
    activities: { nothing: async () => {} },
  });
  const bareChain = () =>
    temporal.workflow.execute('chain', { taskQueue, workflowId: randomUUID(), args: [HOPS] });

  const chainOf = async (gate: string): Promise<() => Promise<void>> => {
    const node = (index: number): string =>
      `\n  n${index}: { kind: gate, ${gate}, ${index + 1 < HOPS ? `next: n${index + 1}` : ''} }`;
    const { id } = await api.post('/workflows', {
      projectId,
      source: workflowFile(times(HOPS, node).join('')),
    });
    return async () => watch(api, (await api.post(`/workflows/${id}/runs`, {})).id);
  };
  const expressions = await chainOf('if: nodes.n0.visits < 2');
  const waits = await chainOf('wait: 0s');
  const each = (chain: () => Promise<unknown>) => async () => (await timed(chain)) / HOPS;

  const measure = async (): Promise<Row[]> => {
    const sides = { expression: each(expressions), wait: each(waits), baseline: each(bareChain) };
    const { expression, wait, baseline } = await interleaved({ rounds: 5 }, sides);
    return [
      msRow('One hop between expression gates', expression, baseline, 1.5),
      msRow('One hop between nodes with a workflow', wait, baseline, 1.3),
      ...(await profile(stack, HOPS, waits)),
    ];
  };
  return await worker.runUntil(measure).finally(() => connection.close());
}
