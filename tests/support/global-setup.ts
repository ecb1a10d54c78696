import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CORE_IMAGE, DEFAULT_IMAGE } from '../../activities/containers/image';
import { provideDocker, provideImage } from '../../cli/stack/docker';
import { Supervisor } from '../../cli/stack/supervisor';
import { readSettings } from '../../server/settings';

/** Where a private engine keeps its images between runs of the tests. */
export function engineSettings() {
  const settings = readSettings();
  return { ...settings, home: join(settings.cache, 'test-engine') };
}

export default async function setUp() {
  const settings = engineSettings();
  const supervisor = new Supervisor(settings.home, () => {});
  const engine = await provideDocker(settings, supervisor);
  supervisor.release();
  for (const tag of [DEFAULT_IMAGE, CORE_IMAGE]) {
    await provideImage(settings, engine, (text) => console.log(`==> ${text}`), tag);
  }

  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'runtree-test-')));
  const certificate =
    'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1,IP:127.0.0.2 -addext basicConstraints=CA:FALSE';
  execFileSync('openssl', [...certificate.split(' '), '-keyout', 'tls.key', '-out', 'tls.crt'], {
    cwd: folder,
    stdio: 'pipe',
  });

  process.env.TEST_FOLDER = folder;
  process.env.TEST_DOCKER_HOST = engine.host;
}
