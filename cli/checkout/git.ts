// Git in the user's own checkout, with the user's own configuration.
import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { locateRepo, withoutCredentials } from '../../domain/project/repo-url';

export interface GitCall {
  env?: Record<string, string>;
  input?: string | Buffer;
}

export function gitBytes(cwd: string, args: string[], { env, input }: GitCall = {}): Buffer {
  const result = spawnSync('git', args, {
    cwd,
    input,
    maxBuffer: Infinity,
    env: { ...process.env, GIT_OPTIONAL_LOCKS: '0', ...env },
  });
  if (result.status === null && result.error) throw result.error;
  if (result.status !== 0) throw new Error(result.stderr.toString().trim());
  return result.stdout;
}

export function git(cwd: string, args: string[], call?: GitCall): string {
  return gitBytes(cwd, args, call).toString().replace(/\n$/, '');
}

/** For a command whose failure only means "no". */
export function askGit(cwd: string, args: string[], call?: GitCall): string | undefined {
  try {
    return git(cwd, args, call);
  } catch {
    return undefined;
  }
}

export function checkoutRoot(alternative: string): string {
  try {
    return git(process.cwd(), ['rev-parse', '--show-toplevel']);
  } catch (cause) {
    throw new Error(
      `This folder is not in a usable git checkout. ${alternative}\n${(cause as Error).message}`,
      { cause },
    );
  }
}

/** The addresses by which Runtree may know this checkout, best first: origin, other remotes, the folder. */
export function addressesOf(root: string): [string, ...string[]] {
  const names = git(root, ['remote'])
    .split('\n')
    .filter(Boolean)
    .sort((a, b) => Number(b === 'origin') - Number(a === 'origin'));
  const urls = names
    .map((name) => withoutCredentials(git(root, ['remote', 'get-url', name])))
    .map((url) => absoluteRepoUrl(url, root))
    .filter((url) => locateRepo(url));
  return [...urls, root] as string[] as [string, ...string[]];
}

/** Git takes an address without a colon for a path. */
export function absoluteRepoUrl(url: string, from = process.cwd()): string {
  return url.includes(':') ? url : resolve(from, url);
}
