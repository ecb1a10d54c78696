import { execFile } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { PACKAGE_ROOT } from '../../server/settings';
import { Repo } from './repo';

/** This checkout's sources as they are now, in a repository of their own: nothing installed, nothing built. */
export function freshCheckout() {
  const repo = new Repo();
  const files = new Repo(PACKAGE_ROOT).git('ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of files.split('\0').filter((name) => name && name !== 'node_modules')) {
    if (existsSync(join(PACKAGE_ROOT, file))) cpSync(join(PACKAGE_ROOT, file), join(repo.path, file));
  }
  repo.git('init', '--initial-branch=main');
  repo.git('add', '.');
  repo.git('commit', '--message=Add Runtree');
  return repo;
}

/** What a program prints. If it fails, the error has that. */
export async function outputOf(command, args, options) {
  try {
    return (await promisify(execFile)(command, args, { maxBuffer: Infinity, ...options })).stdout;
  } catch (error) {
    throw new Error(`${error.message}${error.stdout}`, { cause: error });
  }
}
