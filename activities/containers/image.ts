// Runtree's own images: what they are made from, and what they are called.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type Docker from 'dockerode';
import { RunFault } from '../../domain/run/failure';
import { isOwnImage, type OwnImage } from '../../domain/sandbox/language';
import { GATEWAY_PORT } from '../../images/layout';
import { OPENCLAUDE_VERSION, PACKAGE_ROOT } from '../../server/settings';
import { ignore, NOT_FOUND } from './engine';

let registry: string | undefined;

export interface Recipe {
  tag: string;
  /** The build's context, by file name. */
  files: Record<string, string>;
  /** The build arguments that change what the image holds. */
  args: Record<string, string>;
}

/** Tagged by its recipe, so that installs of different versions can share an engine. */
function recipe(name: OwnImage, files: Recipe['files'], args: Recipe['args']): Recipe {
  return {
    tag: `runtree-${name}:${hash('sha256', JSON.stringify([files, args])).slice(0, 12)}`,
    files,
    args,
  };
}

function filesOf(image: 'node' | 'full'): Recipe['files'] {
  const folder = join(PACKAGE_ROOT, 'images', image);
  const names = readdirSync(folder).filter((file) => !file.startsWith('.'));
  return Object.fromEntries(names.sort().map((file) => [file, readFileSync(join(folder, file), 'utf8')]));
}

/** The steps of `node` before it installs the agents. Its own build then finds these layers in the cache. */
function beforeAgents({ Dockerfile = '' }: Recipe['files']): Recipe['files'] {
  return { Dockerfile: `${Dockerfile.slice(0, Dockerfile.indexOf('ARG NPM_REGISTRY'))}USER 1000:1000\n` };
}

const node = recipe('node', filesOf('node'), { OPENCLAUDE_VERSION });
const core = recipe('core', beforeAgents(node.files), {});
const full = recipe('full', filesOf('full'), { BASE: node.tag, PROXY_PORT: String(GATEWAY_PORT) });
export const RECIPES: Record<OwnImage, Recipe> = { core, node, full };

export const DEFAULT_IMAGE = node.tag;
/** Node.js and git, which is all that Runtree's own containers need. */
export const CORE_IMAGE = core.tag;

/** The tag that one of Runtree's names stands for. Any other name is a tag already. */
export function imageTag(name: string): string {
  return isOwnImage(name) ? RECIPES[name].tag : name;
}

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

/** For the builds of images and the fills of parts, which reach the registries as the worker does. */
export function proxyVariables(): Record<string, string> {
  const proxies = Object.entries(process.env).filter(([name]) => /^(https?|no)_proxy$/i.test(name));
  return Object.fromEntries(proxies) as Record<string, string>;
}

/** The registry of this machine's npm, without any login: images and sandboxes are told of it. */
export function npmRegistry(): string {
  if (!registry) {
    const printed = execFileSync('npm', ['config', 'get', 'registry'], { cwd: homedir(), encoding: 'utf8' });
    const { origin, pathname } = new URL(printed);
    registry = origin + pathname;
  }
  return registry;
}
