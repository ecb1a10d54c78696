import { spawn, spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import type Docker from 'dockerode';
import { connectDocker, dockerAnswers } from '../../activities/containers/engine';
import { CORE_IMAGE, DEFAULT_IMAGE, hasImage } from '../../activities/containers/image';
import { IMPORTED_BASE, importImage } from '../../activities/containers/image-bases';
import type { Report } from '../../activities/containers/image-progress';
import { ensureImage } from '../../activities/containers/image-supply';
import { PACKAGE_ROOT, type Settings } from '../../server/settings';
import { PidFile } from './pid-file';
import { findPrograms, isRoot } from './programs';
import type { Supervisor } from './supervisor';

export interface ChosenEngine {
  /** As DOCKER_HOST would name it. */
  host: string;
  isPrivate: boolean;
}

const USUAL_HOST = 'unix:///var/run/docker.sock';

/** The engine named by DOCKER_HOST, else the machine's own, else a private one. */
export async function provideDocker(settings: Settings, supervisor: Supervisor): Promise<ChosenEngine> {
  // An install that has a private engine stays on it: its runs in flight are there.
  if (!hasPrivateEngine(settings)) {
    const host = settings.dockerHost ?? currentContext() ?? USUAL_HOST;
    if (await dockerAnswers(connectDocker(host))) return { host, isPrivate: false };
    if (settings.dockerHost) {
      throw new Error(`No Docker engine answers at ${host}. Start it, or correct DOCKER_HOST.`);
    }
  }
  return { host: await startPrivateEngine(settings, supervisor), isPrivate: true };
}

export function hasPrivateEngine(settings: Settings): boolean {
  return !settings.dockerHost && existsSync(dataRoot(settings));
}

export async function stopPrivateEngine(home: string): Promise<void> {
  await new PidFile(home, 'docker').stop('SIGTERM', 30);
}

function dataRoot({ home }: Settings): string {
  return join(home, 'docker');
}

/** Colima, OrbStack and rootless Docker announce their sockets this way. */
function currentContext(): string | undefined {
  const asked = spawnSync('docker', ['context', 'inspect', '--format', '{{.Endpoints.docker.Host}}'], {
    encoding: 'utf8',
  });
  return asked.status === 0 && asked.stdout.startsWith('unix://') ? asked.stdout.trim() : undefined;
}

async function startPrivateEngine(settings: Settings, supervisor: Supervisor): Promise<string> {
  const [dockerd] = findPrograms(settings, 'dockerd');
  if (!dockerd || !isRoot()) {
    throw new Error(
      'No Docker engine answers, and agents run only in containers. Start Docker, or set DOCKER_HOST.',
    );
  }

  // Not under the home, since a socket's path may be at most 108 bytes.
  const name = `runtree-${hash('sha256', settings.home).slice(0, 12)}`;
  const runFolder = join('/run', name);
  const host = `unix://${runFolder}/docker.sock`;
  const config = {
    hosts: [host],
    'data-root': dataRoot(settings),
    'exec-root': join(runFolder, 'exec'),
    pidfile: join(runFolder, 'dockerd.pid'),
    'containerd-namespace': name,
    'containerd-plugins-namespace': `${name}-plugins`,
    // Sandboxes have no network, so the host's is left as it is.
    bridge: 'none',
    iptables: false,
    ip6tables: false,
    'ip-forward': false,
    'ip-masq': false,
  };
  mkdirSync(runFolder, { recursive: true, mode: 0o700 });
  writeFileSync(join(runFolder, 'daemon.json'), JSON.stringify(config, null, 2));

  await supervisor.keep({
    name: 'docker',
    command: [dockerd, '--config-file', join(runFolder, 'daemon.json')],
    options: { env: { PATH: '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' } },
    // A killed engine takes its containerd along. Until that is reaped, the next engine would wait for it to answer.
    leftover: { path: join(config['exec-root'], 'containerd/containerd.pid'), mayBeInUse: false },
    isReady: () => dockerAnswers(connectDocker(host)),
  });
  return host;
}

/** Builds one of Runtree's images, unless the engine has this version of it. */
export async function provideImage(
  settings: Settings,
  engine: ChosenEngine,
  report: Report,
  tag = CORE_IMAGE,
): Promise<void> {
  const docker = connectDocker(engine.host);
  // Also for the worker, which builds the default image on it and cannot make it.
  const needsBase = engine.isPrivate && !settings.baseImage && !(await hasImage(docker, DEFAULT_IMAGE));
  const baseImage = needsBase ? await importBase(docker, report) : settings.baseImage;
  await ensureImage({ engine: { docker }, settings: { ...settings, baseImage } }, tag, report);
}

async function importBase(docker: Docker, report: Report): Promise<string> {
  const maker = spawn(join(PACKAGE_ROOT, 'scripts/base-image'), { stdio: ['ignore', 'pipe', 'inherit'] });
  const [printed] = await Promise.all([text(maker.stdout), once(maker, 'close')]);
  if (maker.exitCode !== 0) throw new Error('The base image could not be made; the reason is above.');

  const archive = printed.trim();
  report('Importing the base image');
  return importImage(docker, IMPORTED_BASE, basename(archive, '.tar'), createReadStream(archive));
}
