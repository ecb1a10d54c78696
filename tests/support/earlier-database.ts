import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../server/settings';
import { sharedStack } from './stack';

export const BEFORE_USERS = ['0001_runs', '0002_agents'];
export const RELEASED = [...BEFORE_USERS, '0003_teams', '0004_list_indexes'];

/** A new database that has had only these migrations. */
export async function databaseWith(migrations) {
  const stack = await sharedStack();
  const name = `earlier_${randomUUID().slice(0, 8)}`;
  const url = stack.record.databaseUrl.replace(/postgres$/, name);
  const sql = (text, values = []) => stack.sql(text, values, url);
  await stack.sql(`CREATE DATABASE ${name}`);
  await sql(`CREATE TABLE _prisma_migrations
    (id text, checksum text, migration_name text, finished_at timestamptz, applied_steps_count int)`);
  for (const migration of migrations) {
    await sql(readFileSync(join(PACKAGE_ROOT, 'prisma/migrations', migration, 'migration.sql'), 'utf8'));
    await sql('INSERT INTO _prisma_migrations (migration_name, finished_at) VALUES ($1, now())', [migration]);
  }
  return { url, sql };
}
