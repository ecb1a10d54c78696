// The program that `runtree up` runs to start the stack. It hands the servers over, greets the user and ends.
import { RuntreeClient } from '../../client';
import { messageOf } from '../../domain/common/text';
import { adminToken, updateStackRecord } from '../../server/home';
import { localUrl, readSettings, type Settings } from '../../server/settings';
import { Output } from '../output';
import { followImageBuild } from './background-image';
import { provideDocker, provideImage } from './docker';
import { isFree } from './ports';
import { startPostgres } from './postgres';
import { installMissingPrograms } from './programs';
import { greet } from './sample';
import { prepareDatabase, startApiAndWorker } from './servers';
import { signInLink } from './sign-in-link';
import { outliveStopSignals } from './signals';
import { type Daemon, stopServers, Supervisor, warnOfRestart } from './supervisor';
import { startTemporal, temporalAnswers } from './temporal';

export interface StartOptions {
  sample: boolean;
  json: boolean;
}

export type StartReport = { daemons: Daemon[] } | { error: string };

async function start(settings: Settings, { sample, json }: StartOptions): Promise<void> {
  const out = new Output(json);
  const { home, host, port } = settings;
  const supervisor = new Supervisor(home, warnOfRestart(out));
  const step = (text: string): void => out.note(`==> ${text}`);

  // Servers outlive a supervisor that was killed, and may be of another version.
  await stopServers(home);
  if (!(await isFree(port, host))) {
    throw new Error(`Port ${port} on ${host} is taken. Choose another with RUNTREE_PORT.`);
  }

  await installMissingPrograms(settings);
  const engine = await provideDocker(settings, supervisor);
  updateStackRecord(home, { dockerHost: engine.host });
  step('Starting Postgres and Temporal');
  const [{ databaseUrl, temporal, installId }] = await Promise.all([
    provideServers(settings, supervisor),
    provideImage(settings, engine, step),
  ]);
  const addresses = {
    url: localUrl(host, port),
    databaseUrl,
    temporalAddress: temporal.address,
    dockerHost: engine.host,
  };
  updateStackRecord(home, { ...addresses, installId });

  step('Starting the API, the worker and the gateway');
  const token = adminToken(settings);
  const pullsImages = settings.pullsImages && !engine.isPrivate;
  const temporalWebUrl = settings.temporalWebUrl ?? temporal.webUrl;
  await startApiAndWorker({ ...settings, pullsImages, temporalWebUrl }, supervisor, addresses);

  const signIn = await signInLink(databaseUrl, addresses.url);
  await report({ daemons: supervisor.release() });

  const shown = {
    signIn,
    api: addresses.url,
    temporalWeb: temporalWebUrl ?? null,
    docker: engine.host,
    home,
  };
  out.result(shown, () =>
    [
      '\nRuntree is running.',
      `  API           ${shown.api}  (routes: /openapi.json)`,
      shown.temporalWeb ? `  Temporal Web  ${shown.temporalWeb}` : `  Temporal      ${temporal.address}`,
      `  Docker        ${engine.host}${engine.isPrivate ? '  (private)' : ''}`,
      `  Data and logs ${home}  (the admin's token is in the file \`token\`)\n`,
    ].join('\n'),
  );
  const client = new RuntreeClient(addresses.url, token, { channel: 'cli' });
  if (sample) await greet(client, home, out);
  out.note(
    `Open Runtree. This link signs you in, once. \`runtree sign-in-link\` prints another:\n  ${signIn}\n\nPress Ctrl-C to stop.`,
  );
  await followImageBuild(client, out);
}

async function provideServers(
  settings: Settings,
  supervisor: Supervisor,
): Promise<{ databaseUrl: string; installId: string; temporal: { address: string; webUrl?: string } }> {
  const databaseUrl = settings.databaseUrl ?? (await startPostgres(settings, supervisor));
  const [installId, temporal] = await Promise.all([
    prepareDatabase(databaseUrl),
    provideTemporal(settings, supervisor),
  ]);
  return { databaseUrl, installId, temporal };
}

async function provideTemporal(
  settings: Settings,
  supervisor: Supervisor,
): Promise<{ address: string; webUrl?: string }> {
  const { temporalAddress: address, temporalNamespace: namespace } = settings;
  if (!address) return startTemporal(settings, supervisor);
  if (await temporalAnswers(address, namespace, settings.temporalAccess)) return { address };
  throw new Error(
    `Temporal at ${address} does not answer for the namespace ${namespace}. Check TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, and its API key or certificates.`,
  );
}

function report(message: StartReport): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}

// `up` decides when to stop, and says so by leaving.
void outliveStopSignals();
process.on('disconnect', () => process.exit());
if (!process.connected) process.exit();
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

void start(readSettings(), JSON.parse(process.argv[2] ?? '') as StartOptions)
  .catch((error: unknown) => report({ error: messageOf(error) }))
  .then(() => process.exit());
