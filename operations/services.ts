import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import { controlQueue } from '../domain/run/orchestration';
import { MB } from '../domain/common/text';
import { adminToken, secretsKey } from '../server/home';
import { Temporal } from '../integrations/temporal';
import type { Settings } from '../server/settings';
import { type Database, openDatabase } from '../store/database';
import { migrate } from '../store/migrate';
import { Relay } from '../store/relay';
import { RunChanges } from '../store/run-changes';
import { requireSecretsKey } from '../store/secrets';
import { insertFirstWorkspace, readInstallId } from '../store/workspaces';

const MAX_UNWRITTEN_LOG_BYTES = 16 * MB;

/** What operations work with. The API and the worker each open one set. */
export interface Services {
  settings: Settings;
  installId: string;
  secretsKey: Buffer;
  databaseUrl: string;
  db: Database;
  runChanges: RunChanges;
  relay: Relay;
  temporal: Temporal;
  log: Logger;
}

export async function openServices(name: string, settings: Settings): Promise<Services> {
  const { databaseUrl, temporalAddress } = settings;
  if (!databaseUrl || !temporalAddress) {
    throw new Error('Set DATABASE_URL and TEMPORAL_ADDRESS, or run `runtree up`, which starts both servers.');
  }

  await migrate(databaseUrl);
  const db = openDatabase(databaseUrl);
  await insertFirstWorkspace(db, adminToken(settings));
  const key = secretsKey(settings);
  await requireSecretsKey(db, key, { replace: settings.forgetsSecretsKey });
  const installId = await readInstallId(db);

  return {
    settings,
    installId,
    secretsKey: key,
    databaseUrl,
    db,
    runChanges: new RunChanges(databaseUrl),
    relay: new Relay(db, databaseUrl, key),
    temporal: new Temporal({
      address: temporalAddress,
      namespace: settings.temporalNamespace,
      taskQueue: controlQueue(installId),
      access: settings.temporalAccess,
    }),
    log: openLog(name, settings),
  };
}

function openLog(name: string, { logLevel }: Settings): Logger {
  // A full disk must not end the process. The lines wait for room, as far as they fit.
  const stdout = destination({ dest: 1, maxLength: MAX_UNWRITTEN_LOG_BYTES }).on('error', () => undefined);
  return pino(
    {
      name,
      level: logLevel,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    stdout,
  );
}
