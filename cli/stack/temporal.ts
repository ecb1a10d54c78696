import { join } from 'node:path';
import { SEARCH_ATTRIBUTES } from '../../domain/run/orchestration';
import { Temporal } from '../../integrations/temporal';
import type { Settings, TemporalAccess } from '../../server/settings';
import { LOOPBACK, stablePort } from './ports';
import { requireProgram } from './programs';
import type { Supervisor } from './supervisor';

/** Starts Temporal's dev server on a file, with Temporal Web. */
export async function startTemporal(
  settings: Settings,
  supervisor: Supervisor,
): Promise<{ address: string; webUrl: string }> {
  const port = await stablePort(settings.home, 'temporal');
  const webPort = await stablePort(settings.home, 'temporalWeb');
  const address = `${LOOPBACK}:${port}`;

  await supervisor.keep({
    name: 'temporal',
    command: [
      requireProgram(settings, 'temporal'),
      'server',
      'start-dev',
      `--ip=${LOOPBACK}`,
      `--port=${port}`,
      `--ui-port=${webPort}`,
      `--namespace=${settings.temporalNamespace}`,
      `--db-filename=${join(settings.home, 'temporal.db')}`,
      // A power cut may lose Temporal's last commits. Postgres holds the truth, and the sweep repeats them.
      '--sqlite-pragma=journal_mode=WAL',
      '--sqlite-pragma=synchronous=NORMAL',
      // The default polling holds every step of a workflow to 100 ms.
      '--dynamic-config-value=history.transferProcessorMaxPollRPS=1000',
      '--dynamic-config-value=history.timerProcessorMaxPollRPS=1000',
      // A worker is handed a step in the answer to its request for it.
      '--dynamic-config-value=system.enableActivityEagerExecution=true',
      ...Object.values(SEARCH_ATTRIBUTES).map((name) => `--search-attribute=${name}=Keyword`),
    ],
    options: { env: { PATH: process.env.PATH, HOME: settings.home } },
    isReady: () => temporalAnswers(address, settings.temporalNamespace),
  });
  return { address, webUrl: `http://${LOOPBACK}:${webPort}` };
}

export async function temporalAnswers(
  address: string,
  namespace: string,
  access: TemporalAccess = { tls: false },
): Promise<boolean> {
  const temporal = new Temporal({ address, namespace, access, taskQueue: '' });
  return temporal.answers().finally(() => temporal.close());
}
