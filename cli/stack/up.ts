import { once } from 'node:events';
import { RuntreeClient } from '../../client';
import { adminToken, updateStackRecord } from '../../server/home';
import { localUrl, type Settings } from '../../server/settings';
import type { Output } from '../output';
import { provideDocker, provideImage } from './docker';
import { PidFile } from './pid-file';
import { isFree } from './ports';
import { startPostgres } from './postgres';
import { installMissingPrograms } from './programs';
import { greet } from './sample';
import { prepareDatabase, startApiAndWorker } from './servers';
import { signInLink } from './sign-in-link';
import { stopServers, Supervisor } from './supervisor';
import { startTemporal, temporalAnswers } from './temporal';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** Runs the stack until it is told to stop. Agents, the gateway and a private engine outlive it. */
export async function up(settings: Settings, out: Output): Promise<void> {
  const { home } = settings;
  const self = new PidFile(home, 'up');
  if (self.livePid()) throw new Error(`Runtree is already running from ${home}. \`runtree down\` stops it.`);
  self.record(process.pid);

  const supervisor = new Supervisor(home, (name, log) =>
    out.warn(`${name} stopped, and is being restarted. Its log: ${log}`),
  );
  const interrupted = Promise.race(STOP_SIGNALS.map((signal) => once(process, signal)));
  // npm passes Ctrl-C on, so it arrives twice. The second must not cut the shutdown short.
  for (const signal of STOP_SIGNALS) process.on(signal, () => undefined);

  try {
    await Promise.race([start(settings, supervisor, out).then(() => interrupted), interrupted]);
    out.note(
      '\nStopping. Unless `runtree down` stops them, agents keep working, and the next start picks them up.',
    );
  } finally {
    supervisor.release();
    await stopServers(home);
    self.remove();
  }
}

async function start(settings: Settings, supervisor: Supervisor, out: Output): Promise<void> {
  const { home, host, port } = settings;
  const step = (text: string): void => out.note(`==> ${text}`);

  // Servers outlive a supervisor that was killed, and may be of another version.
  await stopServers(home);
  if (!(await isFree(port, host))) {
    throw new Error(`Port ${port} on ${host} is taken. Choose another with RUNTREE_PORT.`);
  }

  await installMissingPrograms(settings);
  const engine = await provideDocker(settings, supervisor);
  updateStackRecord(home, { dockerHost: engine.host });
  await provideImage(settings, engine, step);

  step('Starting Postgres and Temporal');
  const databaseUrl = settings.databaseUrl ?? (await startPostgres(settings, supervisor));
  const temporal = await provideTemporal(settings, supervisor);
  const addresses = {
    url: localUrl(host, port),
    databaseUrl,
    temporalAddress: temporal.address,
    dockerHost: engine.host,
  };
  updateStackRecord(home, { ...addresses, installId: await prepareDatabase(databaseUrl) });

  step('Starting the API, the worker and the gateway');
  const token = adminToken(settings);
  const pullsImages = settings.pullsImages && !engine.isPrivate;
  const temporalWebUrl = settings.temporalWebUrl ?? temporal.webUrl;
  await startApiAndWorker({ ...settings, pullsImages, temporalWebUrl }, supervisor, addresses);

  const signIn = await signInLink(databaseUrl, addresses.url);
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
  await greet(new RuntreeClient(addresses.url, token, { channel: 'cli' }), home, out);
  out.note(
    `Open Runtree. This link signs you in, once. \`runtree sign-in-link\` prints another:\n  ${signIn}\n\nPress Ctrl-C to stop.`,
  );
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
