import { hash, randomUUID } from 'node:crypto';
import { whyNotIntoSandbox } from '../../domain/secret/limits';
import { authenticate } from '../../operations/people/authenticate';
import { openDatabase } from '../../store/database';
import { migrate } from '../../store/migrate';
import { loadSecrets } from '../../store/secrets';
import { BEFORE_USERS, databaseWith, RELEASED } from '../support/earlier-database';

test('a token from before there were users keeps its workspace, its name and its rights', async () => {
  const { url, sql } = await databaseWith(BEFORE_USERS);
  const earlier = [true, false].map((isInstallAdmin) => ({ workspaceId: randomUUID(), isInstallAdmin }));
  for (const { workspaceId, isInstallAdmin } of earlier) {
    await sql('INSERT INTO workspaces (id, name) VALUES ($1, $2)', [workspaceId, workspaceId]);
    await sql(
      "INSERT INTO tokens (hash, workspace_id, name, is_install_admin) VALUES ($1, $2, 'admin', $3)",
      [hash('sha256', `token-${workspaceId}`), workspaceId, isInstallAdmin],
    );
  }

  await migrate(url);
  const db = openDatabase(url);
  const callers = await Promise.all(
    earlier.map(({ workspaceId }) => authenticate({ db }, { token: `token-${workspaceId}` })),
  ).finally(() => db.$disconnect());

  expect(callers).toMatchObject(
    earlier.map((each) => ({ ...each, name: 'admin', role: 'admin', ownsAccount: true })),
  );
  expect(callers[0].userId).not.toBe(callers[1].userId);
});

test('stored model keys and git credentials are kept from new runs, and not from those under way', async () => {
  const { url, sql } = await databaseWith(RELEASED);
  const [{ id: workspaceId }] = await sql(
    "INSERT INTO workspaces (id, name) VALUES (gen_random_uuid(), 'ours') RETURNING id",
  );
  await sql(
    `INSERT INTO secrets (workspace_id, name, sealed, base_url, updated_at)
     SELECT $1, name, '', CASE name WHEN 'LOCAL' THEN 'https://llm.example' END, now() FROM unnest($2::text[]) AS name`,
    [workspaceId, ['CODEX_ACCESS_TOKEN', 'FORGE', 'LOCAL', 'NPM_TOKEN', 'PUSH', 'SPARE']],
  );
  await sql(
    "INSERT INTO projects (id, workspace_id, name, repo_url, credential, forge) VALUES ($1, $1, 'shop', '/shop', $2, $3)",
    [workspaceId, { kind: 'token', secret: 'PUSH' }, { kind: 'gitea', secret: 'FORGE' }],
  );
  await sql("INSERT INTO profiles (id, workspace_id, name, settings) VALUES ($1, $1, 'spare', $2)", [
    workspaceId,
    { agent: 'claude', credential: 'SPARE' },
  ]);
  const before = new Date();

  await migrate(url);
  const db = openDatabase(url);
  const secrets = await loadSecrets(db, { workspaceId }).finally(() => db.$disconnect());
  const [fromEarlier, fromNew] = [before, new Date()].map((acceptedAt) =>
    secrets.filter((secret) => whyNotIntoSandbox(secret, acceptedAt)),
  );

  expect(fromEarlier).toEqual([]);
  expect(Object.fromEntries(fromNew.map(({ name, purpose }) => [name, purpose]))).toEqual({
    ...{ CODEX_ACCESS_TOKEN: 'model', LOCAL: 'model', SPARE: 'model' },
    ...{ FORGE: 'git', PUSH: 'git' },
  });
});
