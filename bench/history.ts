// Fills a database with history, by copying the rows of runs that really ran.
import type { Stack } from '../tests/support/stack';
import { sh, startWorkflow } from '../tests/support/workflow';
import { watch } from './watch';

/** Of each ten runs, five are tasks, and five are a workflow with its nodes. */
export const GROUP = 10;
const TREE = 5;
const EVENTS_PER_RUN = 10;

export const idOf = (index: number): string =>
  `00000000-0000-4000-8000-${index.toString(16).padStart(12, '0')}`;
const id = (index: string): string => `('00000000-0000-4000-8000-' || lpad(to_hex(${index}), 12, '0'))::uuid`;

export async function fillHistory(stack: Stack, runs: number): Promise<void> {
  const api = stack.admin;
  const project = await api.project();
  const task = await api.start('echo hello', { project });
  const tree = await startWorkflow(api, `\n  node: ${sh('echo hello')}`, { project });
  await Promise.all([task, tree].map((run) => watch(api, run.id)));
  const node = await tree.node('node');

  const place = `n % ${GROUP}`;
  const root = id(`n - ${place}`);
  const ifNode = (then: string, otherwise: string): string =>
    `CASE WHEN ${place} BETWEEN 1 AND ${TREE - 1} THEN ${then} ELSE ${otherwise} END`;
  const each = `generate_series(0, ${runs - 1}) n`;
  // Even the small history is then longer than the week that Today looks back on.
  const time = `now() - (${runs} - n) * interval '90 seconds'`;
  const shared = {
    id: id('n'),
    position: 'n + 100',
    title: `'Mend the fault ' || n`,
    status: `CASE WHEN n % 7 = 0 THEN 'failed' ELSE 'succeeded' END::run_status`,
    created_at: time,
    finished_at: time,
  };
  const failed = (then: string): string => `CASE WHEN n % 7 = 0 THEN ${then} END`;

  await copyRows(
    stack,
    'tasks',
    `${each} JOIN tasks t ON ${place} > 0 AND t.id = (${ifNode(`'${node.taskId}'`, `'${task.taskId}'`)})::uuid`,
    {
      ...shared,
      latest_run_id: id('n'),
      workflow_run_id: ifNode(root, 'NULL'),
    },
  );
  const original = `CASE WHEN ${place} = 0 THEN '${tree.id}' ELSE ${ifNode(`'${node.id}'`, `'${task.id}'`)} END`;
  await copyRows(stack, 'runs', `${each} JOIN runs t ON t.id = (${original})::uuid`, {
    ...shared,
    failure: failed(`'{"code": "command_failed", "message": "It failed."}'::jsonb`),
    task_id: `CASE WHEN ${place} > 0 THEN ${id('n')} END`,
    root_run_id: ifNode(root, id('n')),
    parent_run_id: ifNode(root, 'NULL'),
    ancestor_ids: ifNode(`ARRAY[${root}]`, `'{}'`),
    node_id: ifNode(`'node' || ${place}`, 'NULL'),
    last_seq: String(EVENTS_PER_RUN),
  });
  await copyRows(
    stack,
    'events',
    `generate_series(0, ${runs * EVENTS_PER_RUN - 1}) n JOIN events t ON t.run_id = '${task.id}' AND t.type = 'output'`,
    {
      run_id: id(`n / ${EVENTS_PER_RUN}`),
      seq: `n % ${EVENTS_PER_RUN} + 1`,
    },
  );
  await stack.sql('VACUUM ANALYZE');
  await stack.sql('CHECKPOINT');
}

/** Without triggers, which would take most of the time. `changes` are SQL, by column. */
async function copyRows(
  stack: Stack,
  table: string,
  source: string,
  changes: Record<string, string>,
): Promise<void> {
  const columns = await stack.sql(
    'SELECT column_name AS name FROM information_schema.columns WHERE table_name = $1 ORDER BY ordinal_position',
    [table],
  );
  const values = columns.map(({ name }) => changes[name] ?? `t."${name}"`);
  await stack.sql(
    `SET session_replication_role = replica; INSERT INTO ${table} SELECT ${values.join()} FROM ${source}`,
  );
}
