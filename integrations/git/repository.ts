import { existsSync } from 'node:fs';
import { appendFile, copyFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { git, GitError, type GitOptions } from './command';

export async function initRepository(repo: string): Promise<void> {
  await git(['init', '--quiet', '--bare', '--template=', repo]);
}

/** Lets `repo` read the objects of `lender`, to which it never writes. */
export async function borrowObjects(repo: string, lender: string): Promise<void> {
  await appendFile(join(repo, 'objects/info/alternates'), `${lender}/objects\n`);
}

/** Tells git not to look for the commit's parents. */
export async function markShallow(repo: string, commit: string): Promise<void> {
  await appendFile(join(repo, 'shallow'), `${commit}\n`);
}

/** Undoes `markShallow`, as far back as the lender's history goes. */
export async function borrowHistory(repo: string, lender: string): Promise<void> {
  await rm(join(repo, 'shallow'));
  if (existsSync(join(lender, 'shallow'))) await copyFile(join(lender, 'shallow'), join(repo, 'shallow'));
}

/** Whether git can read the commit with all of its files there. Damage counts as absence, which a fetch mends or reports. */
export async function hasCommit(repo: string, commit: string): Promise<boolean> {
  return git(['rev-list', '--objects', '--no-walk', '--quiet', `${commit}^{commit}`], { repo }).then(
    () => true,
    (error: unknown) => {
      if (error instanceof GitError) return false;
      throw error;
    },
  );
}

/** Makes a repository of a pack that holds `commit` without its history. */
export async function unpackSnapshot(repo: string, commit: string, pack: GitOptions['input']): Promise<void> {
  await initRepository(repo);
  await git(['index-pack', '--stdin'], { repo, input: pack });
  await markShallow(repo, commit);
}
