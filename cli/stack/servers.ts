import { join } from 'node:path';
import { succeeds } from '../../domain/common/succeeds';
import { KB, MB, messageOf } from '../../domain/common/text';
import { PACKAGE_ROOT, type Settings } from '../../server/settings';
import { type Database, openDatabase } from '../../store/database';
import { migrate } from '../../store/migrate';
import { readInstallId } from '../../store/workspaces';
import { hasReportedWithin } from '../../store/engines';
import type { Daemon, Supervisor } from './supervisor';

/** glibc would give each thread a heap of its own, and keep the largest blocks that were ever freed. */
const MALLOC_SETTINGS = {
  MALLOC_ARENA_MAX: '2',
  MALLOC_MMAP_THRESHOLD_: String(512 * KB),
  MALLOC_TRIM_THRESHOLD_: String(2 * MB),
};

export interface Addresses {
  url: string;
  databaseUrl: string;
  temporalAddress: string;
  dockerHost: string;
}

/** Migrates the database, and returns the install's id. */
export async function prepareDatabase(databaseUrl: string): Promise<string> {
  await migrate(databaseUrl).catch((error: unknown) => {
    const { host, pathname } = new URL(databaseUrl);
    throw new Error(`Could not prepare the database at ${host}${pathname}: ${messageOf(error)}`, {
      cause: error,
    });
  });
  return withDatabase(databaseUrl, readInstallId);
}

/** Starts Runtree's own two processes. */
export async function startApiAndWorker(
  settings: Settings,
  supervisor: Supervisor,
  addresses: Addresses,
): Promise<void> {
  const env = {
    ...MALLOC_SETTINGS,
    ...process.env,
    RUNTREE_HOME: settings.home,
    RUNTREE_PULL_IMAGES: String(settings.pullsImages),
    DATABASE_URL: addresses.databaseUrl,
    TEMPORAL_ADDRESS: addresses.temporalAddress,
    TEMPORAL_WEB_URL: settings.temporalWebUrl,
    DOCKER_HOST: addresses.dockerHost,
  };
  const node = (script: string): Pick<Daemon, 'command' | 'options'> => ({
    command: [process.execPath, join(PACKAGE_ROOT, 'dist', script)],
    options: { env },
  });

  const began = Date.now();
  await withDatabase(addresses.databaseUrl, (db) =>
    Promise.all([
      supervisor.keep({
        name: 'api',
        ...node('api/main.js'),
        isReady: () => succeeds(fetch(`${addresses.url}/healthz`)),
      }),
      supervisor.keep({
        name: 'worker',
        ...node('worker.js'),
        isReady: () => hasReportedWithin(db, settings.engine, Date.now() - began),
      }),
    ]),
  );
}

export async function withDatabase<Result>(
  url: string,
  use: (db: Database) => Promise<Result>,
): Promise<Result> {
  const db = openDatabase(url);
  return use(db).finally(() => db.$disconnect());
}
