import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { CHECKOUT } from '../../layout';
import { unlessItThrows } from '../unless-it-throws';

const MAX_HASHED_BYTES = 1024 * 1024;
const MAX_HASHED_FILES = 500;
const STATUS_TIMEOUT_MS = 5000;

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

/** Of the checkout's changed files, except logs, which grow even while nothing is achieved. */
export function hashOfWork(): string | undefined {
  const { status, stdout } = spawnSync(
    'git',
    [
      '--no-optional-locks',
      'status',
      '--porcelain',
      '-z',
      '--untracked-files=all',
      '--no-renames',
      '--',
      ':!*.log',
    ],
    { cwd: CHECKOUT, encoding: 'utf8', timeout: STATUS_TIMEOUT_MS },
  );
  if (status !== 0) return undefined;
  const paths = stdout
    .split('\0', MAX_HASHED_FILES)
    .filter(Boolean)
    .map((entry) => entry.slice('XY '.length));
  return hashOf(stdout + paths.map(hashOfFile).join());
}
