import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { CHECKOUT } from '../../layout';
import { unlessItThrows } from '../unless-it-throws';

const MAX_HASHED_BYTES = 1024 * 1024;
const MAX_HASHED_FILES = 500;
const GIT_TIMEOUT_MS = 5000;

export function hashOf(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('base64');
}

export function hashOfFile(path: string): string {
  const file = resolve(CHECKOUT, path);
  const stats = unlessItThrows(() => statSync(file));
  const content =
    stats?.isFile() && stats.size <= MAX_HASHED_BYTES && unlessItThrows(() => readFileSync(file));
  return hashOf(content || String(stats?.size));
}

/** Of the checkout's committed and changed files, except changed logs, which grow even while nothing is achieved. */
export function hashOfWork(): string | undefined {
  const status = git('status', '--porcelain', '-z', '--untracked-files=all', '--no-renames', '--', ':!*.log');
  if (status === undefined) return undefined;
  const paths = status
    .split('\0', MAX_HASHED_FILES)
    .filter(Boolean)
    .map((entry) => entry.slice('XY '.length));
  return hashOf([git('rev-parse', 'HEAD^{tree}'), status, ...paths.map(hashOfFile)].join());
}

function git(...args: string[]): string | undefined {
  const options = { cwd: CHECKOUT, encoding: 'utf8', timeout: GIT_TIMEOUT_MS } as const;
  const { status, stdout } = spawnSync('git', ['--no-optional-locks', ...args], options);
  return status === 0 ? stdout : undefined;
}
