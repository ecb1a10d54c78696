import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import type Docker from 'dockerode';
import { connectDocker } from '../../activities/containers/engine';
import { DEFAULT_IMAGE, hasImage } from '../../activities/containers/image';
import { IMPORTED_BASE, importImage } from '../../activities/containers/image-bases';
import type { Report } from '../../activities/containers/image-progress';
import { ensureImage } from '../../activities/containers/image-supply';
import { PACKAGE_ROOT, type Settings } from '../../server/settings';
import type { ChosenEngine } from './docker';

/** Builds the default image, unless the engine has this version of it. */
export async function provideImage(settings: Settings, engine: ChosenEngine, report: Report): Promise<void> {
  const docker = connectDocker(engine.host);
  if (await hasImage(docker, DEFAULT_IMAGE)) return;

  const baseImage = settings.baseImage ?? (engine.isPrivate ? await importBase(docker, report) : undefined);
  await ensureImage({ engine: { docker }, settings: { ...settings, baseImage } }, DEFAULT_IMAGE, report);
}

async function importBase(docker: Docker, report: Report): Promise<string> {
  const maker = spawn(join(PACKAGE_ROOT, 'scripts/base-image'), { stdio: ['ignore', 'pipe', 'inherit'] });
  const [printed] = await Promise.all([text(maker.stdout), once(maker, 'close')]);
  if (maker.exitCode !== 0) throw new Error('The base image could not be made; the reason is above.');

  const archive = printed.trim();
  report('Importing the base image');
  return importImage(docker, IMPORTED_BASE, basename(archive, '.tar'), createReadStream(archive));
}
