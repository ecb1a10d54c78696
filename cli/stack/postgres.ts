import { execFileSync, spawnSync } from 'node:child_process';
import {
  chownSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { Client } from 'pg';
import { succeeds } from '../../domain/common/succeeds';
import { keptValue } from '../../server/home';
import type { Settings } from '../../server/settings';
import { LOOPBACK, stablePort } from './ports';
import { findPrograms, isRoot, requireProgram } from './programs';
import type { Supervisor } from './supervisor';

const ROLE = 'runtree';

/** The folder of the cluster, as the account that runs Postgres can reach it. */
interface Access {
  path: string;
  inherits?: string;
  options: { uid?: number; gid?: number; env: NodeJS.ProcessEnv };
}

/** Starts the install's private cluster, and returns its URL. */
export async function startPostgres(settings: Settings, supervisor: Supervisor): Promise<string> {
  const folder = join(settings.home, 'postgres');
  const password = keptValue(join(settings.home, 'postgres.password'));
  const access = openFolder(folder);
  if (!existsSync(join(folder, 'data'))) createCluster(settings, folder, access, password);

  const port = await stablePort(settings.home, 'postgres');
  const url = `postgresql://${ROLE}:${password}@${LOOPBACK}:${port}/postgres`;
  const listening = ['-h', LOOPBACK, '-p', String(port), '-k', ''];
  await supervisor.keep({
    name: 'postgres',
    command: [serverFor(settings, folder), '-D', `${access.path}/data`, ...listening],
    options: access.options,
    inherits: access.inherits,
    // The backends of a server that was killed take a moment to go.
    startAttempts: 20,
    // Postgres takes a killed server that nobody has reaped for a live one. Its shared memory still guards the data.
    leftover: { path: join(folder, 'data/postmaster.pid'), mayBeInUse: true },
    isReady: () => succeeds(connectOnce(url)),
  });
  return url;
}

/**
 * Postgres refuses to run as root, and its own account cannot pass through root's home. It is handed the
 * open folder instead, so that no permission has to be loosened.
 */
function openFolder(folder: string): Access {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const env = { PATH: process.env.PATH, LC_ALL: 'C' };
  if (!isRoot()) return { path: folder, options: { env } };

  const account = spawnSync('id', ['postgres']).status === 0 ? 'postgres' : 'nobody';
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, account]))) as [
    number,
    number,
  ];
  chownSync(folder, uid, gid);
  return { path: '/proc/self/fd/3', inherits: folder, options: { uid, gid, env } };
}

/** Made under another name first, so that an interrupted set-up is never taken for a cluster. */
function createCluster(
  settings: Settings,
  folder: string,
  { path, inherits, options }: Access,
  password: string,
): void {
  rmSync(join(folder, 'new'), { recursive: true, force: true });
  const passwordFile = join(folder, 'password');
  writeFileSync(passwordFile, password);
  if (options.uid !== undefined) chownSync(passwordFile, options.uid, options.gid ?? 0);

  // A UTF-8 locale lets a search ignore the case of letters beyond ASCII.
  const locale = process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8';
  const flags = ['--username', ROLE, '--auth=scram-sha-256', '--encoding=UTF8', `--locale=${locale}`];
  execFileSync(requireProgram(settings, 'initdb'), [...flags, `--pwfile=${path}/password`, `${path}/new`], {
    ...options,
    cwd: '/',
    stdio: ['ignore', 'ignore', 'pipe', inherits ? openSync(inherits, 'r') : 'ignore'],
  });
  rmSync(passwordFile);
  renameSync(join(folder, 'new'), join(folder, 'data'));
}

/** A data folder belongs to the major version that made it. */
function serverFor(settings: Settings, folder: string): string {
  const major = readFileSync(join(folder, 'data/PG_VERSION'), 'utf8').trim();
  const server = findPrograms(settings, 'initdb')
    .map((initdb) => join(dirname(initdb), 'postgres'))
    .find((path) => /\) (\d+)/.exec(execFileSync(path, ['--version'], { encoding: 'utf8' }))?.[1] === major);
  if (!server) {
    throw new Error(`The data in ${folder} belongs to Postgres ${major}. Install that version to open it.`);
  }
  return server;
}

async function connectOnce(connectionString: string): Promise<void> {
  const client = new Client({ connectionString, connectionTimeoutMillis: 2000 });
  await client.connect();
  await client.end();
}
