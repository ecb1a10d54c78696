// Prisma's own `migrate deploy` needs an engine that it downloads. This keeps the same table and lock,
// so either can follow the other.
import { hash, randomUUID } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client } from 'pg';
import { PACKAGE_ROOT } from '../server/settings';

const MIGRATIONS = join(PACKAGE_ROOT, 'prisma/migrations');
const PRISMA_MIGRATION_LOCK = 72707369;
const TITLE_INDEXES = '0035_title_search';

const CREATE_LEDGER = `
  CREATE TABLE IF NOT EXISTS _prisma_migrations (
    id varchar(36) PRIMARY KEY,
    checksum varchar(64) NOT NULL,
    finished_at timestamptz,
    migration_name varchar(255) NOT NULL,
    logs text,
    rolled_back_at timestamptz,
    started_at timestamptz NOT NULL DEFAULT now(),
    applied_steps_count integer NOT NULL DEFAULT 0
  )`;

export function migrate(connectionString: string): Promise<void> {
  return withClient(connectionString, async (client) => {
    await requirePublicSchema(client);
    await client.query('SELECT pg_advisory_lock($1)', [PRISMA_MIGRATION_LOCK]);
    await client.query(CREATE_LEDGER);
    for (const name of await pendingMigrations(client)) await apply(client, name);
  });
}

/** Not every server allows these indexes, so a restore leaves them out, and then adds them where it can. */
export async function indexTitles(connectionString: string, applied: string[]): Promise<void> {
  if (!applied.includes(TITLE_INDEXES)) return;
  await withClient(connectionString, async (client) => client.query(await sqlOf(TITLE_INDEXES)));
}

export function appliedMigrations(connectionString: string): Promise<string[]> {
  return withClient(connectionString, selectApplied);
}

export function hasTables(connectionString: string): Promise<boolean> {
  const tables = 'SELECT FROM pg_tables WHERE schemaname = current_schema()';
  return withClient(connectionString, async (client) => (await client.query(tables)).rows.length > 0);
}

export async function knownMigrations(): Promise<string[]> {
  const entries = await readdir(MIGRATIONS, { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map((entry) => entry.name);
}

async function withClient<Result>(
  connectionString: string,
  use: (client: Client) => Promise<Result>,
): Promise<Result> {
  const client = new Client({ connectionString, connectionTimeoutMillis: 10_000 });
  await client.connect();
  return use(client).finally(() => client.end());
}

/** The migrations would fill the connection's first schema, and Prisma reads only `public`. */
async function requirePublicSchema(client: Client): Promise<void> {
  const { rows } = await client.query<{ name: string | null }>('SELECT current_schema() AS name');
  const name = rows[0]?.name;
  if (name === 'public') return;
  throw new Error(
    `Runtree keeps its tables in the schema public, but DATABASE_URL leads to ${name ? `the schema ${name}` : 'no schema'}. Set the search_path of its user to public.`,
  );
}

function sqlOf(migration: string): Promise<string> {
  return readFile(join(MIGRATIONS, migration, 'migration.sql'), 'utf8');
}

async function selectApplied(client: Client): Promise<string[]> {
  const { rows } = await client.query<{ name: string }>(
    'SELECT migration_name AS name FROM _prisma_migrations WHERE finished_at IS NOT NULL ORDER BY 1',
  );
  return rows.map((row) => row.name);
}

async function pendingMigrations(client: Client): Promise<string[]> {
  const [known, applied] = [await knownMigrations(), await selectApplied(client)];

  const unknown = applied.find((name) => !known.includes(name));
  if (unknown) {
    throw new Error(
      `The database has migration ${unknown}, from a newer Runtree or another program. Upgrade Runtree, or check DATABASE_URL.`,
    );
  }
  return known.filter((name) => !applied.includes(name)).sort();
}

async function apply(client: Client, name: string): Promise<void> {
  const sql = await sqlOf(name);
  await client.query('BEGIN');
  await client.query(sql);
  await client.query(
    `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
     VALUES ($1, $2, $3, now(), 1)`,
    [randomUUID(), hash('sha256', sql), name],
  );
  await client.query('COMMIT');
}
