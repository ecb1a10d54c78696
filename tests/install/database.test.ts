import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../server/settings';
import { migrate } from '../../store/migrate';
import { sharedStack } from '../support/stack';

let stack, run;
beforeAll(async () => {
  stack = await sharedStack();
  run = await (await (await stack.newWorkspace()).start('echo hello')).finished();
});

async function newDatabase(name) {
  await stack.sql(`CREATE DATABASE ${name}`);
  return stack.record.databaseUrl.replace(/postgres$/, name);
}

describe('the database itself refuses', () => {
  const copy = (kind, attempt) => `
    INSERT INTO runs (id, workspace_id, project_id, task_id, kind, attempt, title, spec, trigger_kind, trigger_context,
      executor, root_run_id, trail)
    SELECT gen_random_uuid(), workspace_id, project_id, task_id, '${kind}', ${attempt}, title, spec, trigger_kind, '{}',
      executor, root_run_id, trail
    FROM runs WHERE id = $1`;

  test.each([
    ['changing an event', "UPDATE events SET text = 'x' WHERE run_id = $1", 'append-only'],
    ['deleting an event', 'DELETE FROM events WHERE run_id = $1', 'append-only'],
    ['a repeated seq', 'INSERT INTO events SELECT * FROM events WHERE run_id = $1', 'events_pkey'],
    ['a repeated attempt', copy('agent', 1), 'runs_task_id_attempt_key'],
    [
      'reopening a run',
      "UPDATE runs SET status = 'running', finished_at = NULL WHERE id = $1",
      'a final status is final',
    ],
    ['another final status', "UPDATE runs SET status = 'cancelled' WHERE id = $1", 'a final status is final'],
    ['changing a spec', "UPDATE runs SET spec = '{}' WHERE id = $1", 'frozen'],
    ['a gate without a parent', copy('gate', 2), 'node_runs_have_a_parent'],
    ['a human without a parent', copy('human', 2), 'node_runs_have_a_parent'],
    ['an end without a parent', copy('end', 2), 'node_runs_have_a_parent'],
    [
      "changing a task's project",
      'UPDATE tasks SET project_id = gen_random_uuid() WHERE latest_run_id = $1',
      'never changes',
    ],
  ])('%s', async (_, statement, message) => {
    await expect(stack.sql(statement, [run.id])).rejects.toThrow(message);
  });
});

test('the migrations build exactly what the Prisma schema describes', async () => {
  const [migrated, generated] = [await newDatabase('migrated'), await newDatabase('generated')];
  await Promise.all([migrate(migrated), migrate(migrated), migrate(migrated)]);
  await stack.sql(
    execFileSync('node', [join(PACKAGE_ROOT, 'scripts/schema-sql.js')]).toString(),
    [],
    generated,
  );

  const catalog = `
    SELECT concat_ws(' ', table_name, column_name, udt_name, datetime_precision, is_nullable, column_default) AS item
      FROM information_schema.columns WHERE table_schema = 'public' AND table_name <> '_prisma_migrations'
    UNION ALL SELECT indexdef FROM pg_indexes
      WHERE schemaname = 'public' AND indexname NOT IN ('_prisma_migrations_pkey', 'install_is_one_row')
        AND indexname NOT IN ('runs_in_queue', 'runs_holding_slots', 'runs_working_without_slots', 'runs_ended_steps')
        AND indexname NOT IN ('runs_title_trigrams', 'tasks_title_trigrams')
    UNION ALL SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE contype = 'f'
    UNION ALL SELECT enumtypid::regtype || enumlabel FROM pg_enum
    ORDER BY 1`;
  const expected = await stack.sql(catalog, [], generated);
  expect(expected).toContainEqual({ item: 'events seq int4 NO' });
  expect(await stack.sql(catalog, [], migrated)).toEqual(expected);
});

test('a database from a newer version is refused', async () => {
  const url = await newDatabase('newer');
  await migrate(url);
  await stack.sql(
    "INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at) VALUES ('x', 'x', '9999_future', now())",
    [],
    url,
  );

  await expect(migrate(url)).rejects.toThrow(/9999_future.*Upgrade Runtree/);
});

test('a connection to another schema than public is refused before anything is migrated', async () => {
  const url = await newDatabase('own_schema');
  await stack.sql('CREATE SCHEMA AUTHORIZATION CURRENT_USER', [], url);

  await expect(migrate(url)).rejects.toThrow(
    /in the schema public, but DATABASE_URL leads to the schema \w+/,
  );
  expect(await stack.sql("SELECT FROM pg_tables WHERE tablename = '_prisma_migrations'", [], url)).toEqual(
    [],
  );
});
