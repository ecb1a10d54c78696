// What is done to one item of a batch.
import type { RuntreeClient } from '../../client';
import type { Run } from '../../domain/run/run';
import { findRun } from '../lookup';
import { shortId } from '../render';
import { openSession, type Program, type Session } from '../session';

export function addRetryCommand(program: Program): void {
  program
    .command('retry')
    .description('Begin an item of a batch afresh, after it has failed or was left out')
    .argument('<batch>')
    .argument('<key>', '`runtree show <batch>` lists them')
    .action(async (id, key) => {
      const { client, out } = openSession(program);
      const batch = await findBatch(client, id);
      const run = await client.call('POST /runs/:id/batch/items/:name/retry', batch.id, key);
      const where = run.id === batch.id ? '' : `, in a new batch that goes on from ${shortId(batch)}`;
      out.result(run, () => `${key} is tried again${where}.\n  Follow it:  runtree watch ${shortId(run)}`);
    });
}

export async function cancelItem({ client, out }: Session, id: string, key: string): Promise<void> {
  const batch = await findBatch(client, id);
  const run = await client.call('POST /runs/:id/batch/items/:name/cancel', batch.id, key);
  out.result(run, () => `${key} is left out.\n  Bring it back:  runtree retry ${shortId(run)} ${key}`);
}

async function findBatch(client: RuntreeClient, id: string): Promise<Run> {
  const run = await findRun(client, id);
  return run.parentRunId ? client.run(run.rootRunId) : run;
}
