// The health check of a container that runs the API or the worker: `node probe.js api|worker`.
import { runProcess } from './process';
import { localUrl, readSettings, type Settings } from './settings';

const PROBES = new Map([
  ['api', probeApi],
  ['worker', probeWorker],
]);

async function probeApi({ host, port }: Settings): Promise<void> {
  const response = await fetch(`${localUrl(host, port)}/readyz`);
  if (!response.ok) throw new Error(await response.text());
}

/** A worker opens no port, so its reports to Postgres speak for it. */
async function probeWorker({ databaseUrl = '', engine: name }: Settings): Promise<void> {
  const { openDatabase } = await import('../store/database.js');
  const { selectLiveEngines } = await import('../store/engines.js');
  const engine = (await selectLiveEngines(openDatabase(databaseUrl))).find((live) => live.name === name);
  if (!engine) throw new Error(`No worker has reported lately for the engine ${name}.`);
  const fault = engine.checks.find(({ status }) => status === 'failed');
  if (fault) throw new Error(`${fault.name}: ${fault.detail}`);
}

runProcess(async () => {
  const probe = PROBES.get(process.argv[2] ?? '');
  if (!probe) throw new Error('Name what to check: api or worker.');
  await probe(readSettings());
});
