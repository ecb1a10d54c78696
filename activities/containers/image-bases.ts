// The public images that Runtree's own are built from, and their stand-ins on an engine that does not pull.
import { spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import type Docker from 'dockerode';
import { pack } from 'tar-stream';
import { RunFault } from '../../domain/run/failure';
import { hasImage } from './image';
import { engineMessages } from './image-progress';

export const NODE_BASE = 'node:24-bookworm-slim';
export const MICROMAMBA_BASE = 'mambaorg/micromamba:2';

/** Under this name, `runtree up` imports its stand-in for the Node.js image. */
export const IMPORTED_BASE = 'runtree-base';

export async function importedBase(docker: Docker): Promise<string | undefined> {
  const images = await docker.listImages({ filters: { reference: [IMPORTED_BASE] } });
  return images[0]?.RepoTags?.find((tag) => tag.startsWith(IMPORTED_BASE));
}

/** Only one file is taken from micromamba's image, so this machine's copy of that file can stand in. */
export async function importMicromamba(docker: Docker): Promise<string> {
  const path = spawnSync('sh', ['-c', 'command -v micromamba'], { encoding: 'utf8' }).stdout.trim();
  if (!path) {
    throw new RunFault(
      'image_missing',
      'Toolchains are fetched with micromamba, which an engine that does not pull takes from the worker',
      `Install micromamba on the worker's machine, or load ${MICROMAMBA_BASE} into the engine. Then try again.`,
    );
  }
  const program = await readFile(path);
  const archive = pack();
  archive.entry({ name: 'bin/micromamba', mode: 0o755 }, program);
  archive.finalize();
  return importImage(
    docker,
    'runtree-micromamba',
    hash('sha256', program).slice(0, 12),
    Readable.from(archive),
  );
}

/** Makes an image of a root file system, unless the engine has it. Returns its name. */
export async function importImage(
  docker: Docker,
  repo: string,
  tag: string,
  archive: Readable,
): Promise<string> {
  const image = `${repo}:${tag}`;
  if (await hasImage(docker, image)) {
    archive.destroy();
    return image;
  }
  for await (const { error } of engineMessages(await docker.importImage(archive, { repo, tag }))) {
    if (error) throw new Error(`${image} could not be imported: ${error}`);
  }
  return image;
}
