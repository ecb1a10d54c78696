// node-gyp would download the headers of Node.js from nodejs.org. It finds those that came with Node.js in its cache instead.
import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AGENT_HOME } from '../../layout';
import { readText } from './read-text';

const CACHE = join(AGENT_HOME, '.cache/node-gyp');
/** Where node-gyp 4 and earlier look. */
const OLD_CACHE = join(AGENT_HOME, '.node-gyp');
/** node-gyp downloads again if its own number is higher. */
const LAYOUT_VERSION = '1000';

export function provideHeaders(node: string): void {
  const include = join(realpathSync(node), '../../include');
  const header = readText(include, 'node/node_version.h');
  const numbers = [...header.matchAll(/^#define NODE_(?:MAJOR|MINOR|PATCH)_VERSION (\d+)/gm)];
  if (numbers.length === 0) return;

  const folder = join(CACHE, numbers.map(([, number]) => number).join('.'));
  if (!mkdirSync(join(folder, 'deps/uv'), { recursive: true })) return;
  symlinkSync(include, join(folder, 'include'));
  // A Node.js with shared libraries, as conda-forge's is, keeps the headers of libuv and OpenSSL beside its own.
  symlinkSync(include, join(folder, 'deps/uv/include'));
  writeFileSync(join(folder, 'installVersion'), LAYOUT_VERSION);
  symlinkSync(CACHE, OLD_CACHE);
}
