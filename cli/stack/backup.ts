import { execFile } from 'node:child_process';
import { existsSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { formatBytes } from '../../domain/common/text';
import { keptValue, readStackRecord, secretsKey, storedAdminToken } from '../../server/home';
import { scratchFolder } from '../../integrations/scratch';
import { type Settings, VERSION } from '../../server/settings';
import { appliedMigrations, hasTables, indexTitles, knownMigrations } from '../../store/migrate';
import { requireSecretsKey } from '../../store/secrets';
import type { Output } from '../output';
import { lockKeys, readBackup, unlockKeys, writeBackup } from './backup-file';
import { PidFile } from './pid-file';
import { startPostgres } from './postgres';
import { requireProgram } from './programs';
import { withDatabase } from './servers';
import { stopServers, Supervisor } from './supervisor';

/** Lines of a dump's table of contents. */
const TITLE_INDEXES = /^.* (EXTENSION - pg_trgm|INDEX \S+ \w+_title_trigrams)\b.*$/gm;

/** Works while the stack runs: the dump is of one moment. */
export async function backUp(settings: Settings, file: string, out: Output): Promise<void> {
  const { home, backupPassphrase } = settings;
  if (existsSync(file)) throw new Error(`${file} exists. Name a new file.`);
  if (!settings.secretsKey && !existsSync(join(home, 'secrets.key'))) {
    throw new Error(
      `${home} has no secrets key. Set RUNTREE_HOME or RUNTREE_SECRETS_KEY as the install has them.`,
    );
  }

  await using folder = await scratchFolder(home);
  await using database = await reachDatabase(settings);
  await withDatabase(database.url, (db) => requireSecretsKey(db, secretsKey(settings)));
  const dump = join(folder.path, 'dump');
  await runTool(settings, 'pg_dump', database.url, ['--format=custom', `--file=${dump}`]);
  const migrations = await appliedMigrations(database.url);
  const keys = { secretsKey: secretsKey(settings).toString('hex'), token: storedAdminToken(home) };
  const manifest = { version: VERSION, createdAt: new Date().toISOString(), migrations };

  // Under another name first, so that half of a backup is never taken for one.
  const draft = `${file}.partial`;
  try {
    await writeBackup(draft, { format: 1, ...manifest, keys: lockKeys(keys, backupPassphrase) }, dump);
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
  const { size } = statSync(file);
  out.result({ file, size }, () => `Saved ${file} (${formatBytes(size)}).`);
  if (!backupPassphrase) {
    out.warn('It holds the key to every stored secret. Keep it safe, or set RUNTREE_BACKUP_PASSPHRASE.');
  }
}

/** Changes nothing unless all of it can be restored. */
export async function restore(settings: Settings, file: string, out: Output): Promise<void> {
  const { home } = settings;
  await using folder = await scratchFolder(home);
  const dump = join(folder.path, 'dump');
  const manifest = await readBackup(file, dump);
  const keys = unlockKeys(manifest, settings.backupPassphrase);
  const known = await knownMigrations();
  if (manifest.migrations.some((name) => !known.includes(name))) {
    throw new Error(`The backup is from the newer Runtree ${manifest.version}. Upgrade first.`);
  }
  if (settings.secretsKey && settings.secretsKey.toLowerCase() !== keys.secretsKey) {
    throw new Error(
      "RUNTREE_SECRETS_KEY is not the backup's key, so its secrets would not open. Set it to that key, or unset it.",
    );
  }

  await using database = await reachDatabase(settings);
  if (await hasTables(database.url)) {
    throw new Error('The database is not empty. Restore into a new RUNTREE_HOME, or a new database.');
  }
  if (!settings.secretsKey && keptValue(join(home, 'secrets.key'), keys.secretsKey) !== keys.secretsKey) {
    throw new Error(`${home} has the secrets key of another install. Restore into a new RUNTREE_HOME.`);
  }
  const contents = join(folder.path, 'contents');
  const listed = await runTool(settings, 'pg_restore', database.url, ['--list', dump]);
  writeFileSync(contents, listed.replace(TITLE_INDEXES, ''));
  await runTool(settings, 'pg_restore', database.url, [
    '--single-transaction',
    '--no-owner',
    '--no-privileges',
    // Only its owner may comment on an extension that is there already.
    '--no-comments',
    `--use-list=${contents}`,
    dump,
  ]);
  if (keys.token) keptValue(join(home, 'token'), keys.token);
  await indexTitles(database.url, manifest.migrations);
  out.result(
    { createdAt: manifest.createdAt },
    () =>
      `Restored the backup of ${manifest.createdAt}. Stop the original before you start this copy: on its Docker engine the copy would remove the sandboxes of newer runs, and triggers would fire twice.`,
  );
}

/** The install's own Postgres is started for the while, if the stack is down. */
async function reachDatabase(settings: Settings): Promise<{ url: string } & AsyncDisposable> {
  const { home } = settings;
  const running =
    settings.databaseUrl ?? (new PidFile(home, 'up').livePid() && readStackRecord(home).databaseUrl);
  if (running) return { url: running, [Symbol.asyncDispose]: () => Promise.resolve() };

  const wasRunning = new PidFile(home, 'postgres').livePid();
  const supervisor = new Supervisor(home, () => undefined);
  const url = await startPostgres(settings, supervisor).finally(() => supervisor.release());
  return { url, [Symbol.asyncDispose]: () => (wasRunning ? Promise.resolve() : stopServers(home)) };
}

/** The password goes through the environment, which other users of the machine cannot read. */
async function runTool(settings: Settings, name: string, url: string, args: string[]): Promise<string> {
  const address = new URL(url);
  const env = {
    ...process.env,
    ...(address.password && { PGPASSWORD: decodeURIComponent(address.password) }),
  };
  address.password = '';
  const program = requireProgram(settings, name);
  const all = ['--no-password', `--dbname=${address.href}`, ...args];
  return (await promisify(execFile)(program, all, { env })).stdout;
}
