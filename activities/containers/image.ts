import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type Docker from 'dockerode';
import { RunFault } from '../../domain/failure';
import { PACKAGE_ROOT } from '../../settings';
import { ignore, NOT_FOUND } from './engine';

export const DEFAULT_DOCKERFILE = readFileSync(join(PACKAGE_ROOT, 'images/node/Dockerfile'), 'utf8');

/** Tagged by its recipe, so that installs of different versions can share an engine. */
export const DEFAULT_IMAGE = `runtree-node:${hash('sha256', DEFAULT_DOCKERFILE).slice(0, 12)}`;

export async function hasImage(docker: Docker, image: string): Promise<boolean> {
  return (await docker.getImage(image).inspect().catch(ignore(NOT_FOUND))) !== undefined;
}

export async function requireImage(docker: Docker, image: string): Promise<void> {
  if (!(await hasImage(docker, image))) {
    throw new RunFault('image_missing', `The Docker engine has no image ${image}`);
  }
}

/** The certificates that this machine's Node.js was told to trust, as on a network that inspects TLS. */
export function extraAuthorities(): string {
  const file = process.env.NODE_EXTRA_CA_CERTS;
  return file && existsSync(file) ? readFileSync(file, 'utf8') : '';
}
