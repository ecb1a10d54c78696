import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type Docker from 'dockerode';
import { pack } from 'tar-stream';
import { connectDocker } from '../../activities/containers/engine';
import {
  DEFAULT_DOCKERFILE,
  DEFAULT_IMAGE,
  extraAuthorities,
  hasImage,
} from '../../activities/containers/image';
import { messageOf } from '../../domain/text';
import { PACKAGE_ROOT, type Settings } from '../../settings';
import type { ChosenEngine } from './docker';

type Progress = (text: string) => void;

const KEPT_LINES = 15;

/** Builds the default image, unless the engine has this version of it. */
export async function provideImage(
  settings: Settings,
  engine: ChosenEngine,
  progress: Progress,
): Promise<void> {
  const docker = connectDocker(engine.host);
  if (await hasImage(docker, DEFAULT_IMAGE)) return;

  const base = settings.baseImage ?? (engine.isPrivate ? await importBase(docker, progress) : undefined);
  progress(`Building the sandbox image ${DEFAULT_IMAGE} (once, a minute or two)`);
  await build(docker, base, progress).catch((error: unknown) => {
    const offline =
      'If this engine cannot pull, load a Debian image with Node.js and name it in RUNTREE_BASE_IMAGE.';
    throw new Error(`The sandbox image did not build: ${messageOf(error)}${base ? '' : `\n${offline}`}`, {
      cause: error,
    });
  });
}

async function importBase(docker: Docker, progress: Progress): Promise<string> {
  const maker = spawn(join(PACKAGE_ROOT, 'scripts/base-image'), { stdio: ['ignore', 'pipe', 'inherit'] });
  const [printed] = await Promise.all([text(maker.stdout), once(maker, 'close')]);
  if (maker.exitCode !== 0) throw new Error('The base image could not be made; the reason is above.');

  const archive = printed.trim();
  const [repo, tag] = ['runtree-base', basename(archive, '.tar')];
  if (!(await hasImage(docker, `${repo}:${tag}`))) {
    progress('Importing the base image');
    await report(await docker.importImage(createReadStream(archive), { repo, tag }), progress);
  }
  return `${repo}:${tag}`;
}

async function build(docker: Docker, base: string | undefined, progress: Progress): Promise<void> {
  const context = pack();
  context.entry({ name: 'Dockerfile' }, DEFAULT_DOCKERFILE);
  context.entry({ name: 'extra-ca.pem' }, extraAuthorities());
  context.finalize();

  const proxies = Object.entries(process.env).filter(([name]) => /^(https?|no)_proxy$/i.test(name));
  const buildargs = {
    ...Object.fromEntries(proxies),
    NPM_REGISTRY: npmRegistry(),
    ...(base && { BASE: base }),
  };
  const options = { t: DEFAULT_IMAGE, buildargs, networkmode: 'host', forcerm: true };
  await report(await docker.buildImage(Readable.from(context), options), progress);
}

/** Without any login, which would stay readable in the image's history. */
function npmRegistry(): string {
  const { origin, pathname } = new URL(
    execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8' }),
  );
  return origin + pathname;
}

/** Docker reports a failure inside a successful response. */
async function report(stream: NodeJS.ReadableStream, progress: Progress): Promise<void> {
  let recent: string[] = [];
  for await (const line of createInterface({ input: stream, crlfDelay: Infinity })) {
    const { stream: output = '', error } = JSON.parse(line || '{}') as { stream?: string; error?: string };
    if (error) throw new Error(`${error}\n${recent.join('')}`);
    if (/^Step \S+ : (FROM|RUN)/.test(output)) progress(`  ${output.slice(0, 70).trim()}`);
    recent = [...recent, output].slice(-KEPT_LINES);
  }
}
