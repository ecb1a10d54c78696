import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { tidyHome } from '../operations/review/tidy-home';
import { openServices } from '../operations/services';
import { storeInstallCollector } from '../operations/traces/collectors';
import { runProcess } from '../server/process';
import { readSettings } from '../server/settings';
import { createApp } from './app';

/** Event streams never end by themselves, and their clients resume. */
const DRAIN_MS = 1000;
/** Longer than clients and proxies keep an idle connection, so that they close it first. */
const KEEP_ALIVE_MS = 75_000;
const TIDY_EVERY_MS = 3600_000;

async function serve(): Promise<void> {
  const services = await openServices('api', readSettings());
  await storeInstallCollector(services, process.env);
  const { host, port } = services.settings;
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, createApp(services));
  await once(server.listen(port, host), 'listening');
  services.log.info({ host, port }, 'Listening');
  setInterval(() => void tidyHome(services), TIDY_EVERY_MS).unref();

  await Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  await Promise.race([once(server.close(), 'close'), delay(DRAIN_MS)]);
}

runProcess(serve);
