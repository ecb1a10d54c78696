import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connectDocker } from '../../activities/containers/engine';
import { CORE_IMAGE, DEFAULT_IMAGE, hasImage } from '../../activities/containers/image';
import { provideDocker, stopPrivateEngine } from '../../cli/stack/docker';
import { PidFile } from '../../cli/stack/pid-file';
import { Supervisor } from '../../cli/stack/supervisor';
import { PACKAGE_ROOT, readSettings } from '../../server/settings';
import { scratch } from './repo';

/** A further Docker engine, with a copy of the tests' images, which it keeps for the next time. It needs root. */
export async function secondEngine(home = join(readSettings().cache, 'second-test-engine')) {
  const settings = { ...readSettings(), dockerHost: undefined, home };
  mkdirSync(join(settings.home, 'docker'), { recursive: true });
  const start = async () => {
    const supervisor = new Supervisor(settings.home, () => {});
    return (await provideDocker(settings, supervisor).finally(() => supervisor.release())).host;
  };

  const host = await start();
  const docker = connectDocker(host);
  for (const tag of [DEFAULT_IMAGE, CORE_IMAGE]) {
    if (await hasImage(docker, tag)) continue;
    const image = await connectDocker(process.env.TEST_DOCKER_HOST).getImage(tag).get();
    await text(await docker.loadImage(image));
  }
  return {
    host,
    docker,
    start,
    stop: () => stopPrivateEngine(settings.home),
    crash: () => new PidFile(home, 'docker').stop('SIGKILL'),
    async [Symbol.asyncDispose]() {
      await start();
      for (const { Id } of await docker.listContainers({ all: true })) {
        await docker.getContainer(Id).remove({ force: true });
      }
      for (const { Name } of (await docker.listVolumes()).Volumes) await docker.getVolume(Name).remove();
      await stopPrivateEngine(settings.home);
    },
  };
}

/** The settings of another machine, which shares with the stack only its servers and its key. */
export function envToJoin(stack, settings) {
  const { databaseUrl, temporalAddress } = stack.record;
  return {
    ...stack.env,
    RUNTREE_HOME: scratch(),
    RUNTREE_SECRETS_KEY: readFileSync(join(stack.home, 'secrets.key'), 'utf8').trim(),
    DATABASE_URL: databaseUrl,
    TEMPORAL_ADDRESS: temporalAddress,
    ...settings,
  };
}

/** An API or a worker as on another machine. */
export function joinStack(stack, script, settings) {
  const child = spawn(process.execPath, [join(PACKAGE_ROOT, 'dist', script)], {
    env: envToJoin(stack, settings),
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const ended = Promise.all([text(child.stderr), once(child, 'close')]).then(([stderr]) => stderr);
  const kill = async () => void (child.kill('SIGKILL'), await ended);
  return { pid: child.pid, ended, kill, [Symbol.asyncDispose]: kill };
}
