import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { openDatabase } from '../../store/database';
import { migrate } from '../../store/migrate';
import { containing } from '../../store/paging';
import { selectRuns } from '../../store/runs';
import { scratch } from '../support/repo';
import { sharedStack, Stack } from '../support/stack';

const TITLES = [
  'Fix the LOGIN page',
  'Réduire de 100%',
  'ПОЧИНИТЬ вход',
  'ΟΔΟΣ İstanbul Straße',
  '日本語の修正',
  'use snake_case, not a\\b',
  'Ship it 🎉🎉🎉',
];
const SEARCHES = TITLES.flatMap((title) => {
  const letters = [...title];
  const parts = [1, 2, 3, 6].flatMap((length) =>
    letters.map((_, at) => letters.slice(at, at + length).join('')),
  );
  return parts.flatMap((part) => [part, part.toLowerCase(), part.toUpperCase()]);
});

let stack;
beforeAll(async () => (stack = await sharedStack()));

/** The address of an empty database, for a user who is no superuser. */
async function newDatabase({ locale = 'C.UTF-8', ownsDatabase = true, before = '' } = {}) {
  const name = `search_${randomUUID().slice(0, 8)}`;
  const password = randomUUID();
  await stack.sql(`CREATE ROLE ${name} LOGIN PASSWORD '${password}'`);
  await stack.sql(
    `CREATE DATABASE ${name} TEMPLATE template0 LOCALE '${locale}' ${ownsDatabase ? `OWNER ${name}` : ''}`,
  );
  const admin = stack.record.databaseUrl.replace(/postgres$/, name);
  await stack.sql(`GRANT CREATE ON SCHEMA public TO ${name}; ${before}`, [], admin);
  return Object.assign(new URL(admin), { username: name, password }).href;
}

async function indexedTables(url) {
  const query = "SELECT tablename FROM pg_indexes WHERE indexname LIKE '%_trigrams' ORDER BY 1";
  return (await stack.sql(query, [], url)).map(({ tablename }) => tablename);
}

/** A database with these titles. */
async function install(options) {
  const url = await newDatabase(options);
  await migrate(url);

  const workspaceId = randomUUID();
  const sql = (text, values = []) => stack.sql(text, values, url);
  await sql("INSERT INTO organisations (id, name) VALUES ($1, 'ours')", [workspaceId]);
  await sql("INSERT INTO workspaces (id, name, organisation_id) VALUES ($1, 'ours', $1)", [workspaceId]);
  await sql("INSERT INTO projects (id, workspace_id, name, repo_url) VALUES ($1, $1, 'shop', '/shop')", [
    workspaceId,
  ]);
  await sql(
    `INSERT INTO runs (id, root_run_id, workspace_id, project_id, kind, executor, attempt, title, spec, trigger_kind,
       trigger_context, trail)
     SELECT id, id, $1, $1, 'workflow', 'sandbox', 1, title, '{}', 'manual', '{}', '{}'
     FROM (SELECT gen_random_uuid() AS id, unnest($2::text[]) AS title) titles`,
    [workspaceId, TITLES],
  );
  const search = async (text) => {
    const db = openDatabase(url);
    const { items } = await selectRuns(db, { workspaceId }, { search: text, limit: 50 }).finally(() =>
      db.$disconnect(),
    );
    return items.map(({ title }) => title);
  };
  return { url, search, indexed: await indexedTables(url) };
}

test.each(['C.UTF-8', 'C'])('the index of titles changes no result under the locale %s', async (locale) => {
  const { url, indexed } = await install({ locale });
  const patterns = [...new Set(SEARCHES)].map((search) => `%${containing(search).contains}%`);
  const query = `SELECT pattern, ARRAY(SELECT title FROM runs WHERE title ILIKE pattern AND title <> '' ORDER BY 1) AS titles
    FROM unnest($1::text[]) AS pattern`;
  const without = (scan) => `${url}?options=${encodeURIComponent(`-c enable_${scan}=off`)}`;

  expect(indexed).toEqual(['runs', 'tasks']);
  const plan = await stack.sql(`EXPLAIN ${query}`, [patterns], without('seqscan'));
  expect(JSON.stringify(plan)).toContain('runs_title_trigrams');
  const found = await stack.sql(query, [patterns], without('seqscan'));
  expect(found).toContainEqual({ pattern: '%ogi%', titles: ['Fix the LOGIN page'] });
  expect(found).toEqual(await stack.sql(query, [patterns], without('bitmapscan')));
});

test('the extension is used from the schema where an administrator has put it', async () => {
  const { indexed, search } = await install({
    before:
      'CREATE SCHEMA shared; GRANT USAGE ON SCHEMA shared TO public; CREATE EXTENSION pg_trgm SCHEMA shared',
  });

  expect(indexed).toEqual(['runs', 'tasks']);
  expect(await search('починить')).toEqual(['ПОЧИНИТЬ вход']);
});

test('a user who may not add the extension searches without the index', async () => {
  const { indexed, search } = await install({ ownsDatabase: false });

  expect(indexed).toEqual([]);
  expect(await search('e_c')).toEqual(['use snake_case, not a\\b']);
});

test('a backup with the index is restored with it where the extension is allowed, and without it elsewhere', async () => {
  const file = join(scratch(), 'backup.tar');
  expect((await stack.cli(['backup', file])).code).toBe(0);
  const restore = async (ownsDatabase) => {
    const DATABASE_URL = await newDatabase({ ownsDatabase });
    expect(await new Stack().cli(['restore', file], { env: { DATABASE_URL } })).toMatchObject({ stderr: '' });
    return indexedTables(DATABASE_URL);
  };

  expect(await restore(true)).toEqual(['runs', 'tasks']);
  expect(await restore(false)).toEqual([]);
});
