import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { appendFile, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseJson } from '../../domain/common/json';
import { validate } from '../../domain/common/refusal';
import { blameOwnDisk } from '../../domain/sandbox/disk';
import { newGitFolder } from '../../domain/sandbox/git-folder';
import { SnapshotHistory } from '../../domain/task/upload';
import { git, gitAgrees, GitError, type GitOptions } from './command';
import { type Chunks, splitLabel } from './labelled-pack';

export function initRepository(repo: string): void {
  try {
    for (const { path, content } of newGitFolder({ bare: true })) {
      if (content === undefined) mkdirSync(join(repo, path), { recursive: true });
      else writeFileSync(join(repo, path), content);
    }
  } catch (error) {
    throw blameOwnDisk(error);
  }
}

/** Lets `repo` read the objects of `lender`, to which it never writes. */
export async function borrowObjects(repo: string, lender: string): Promise<void> {
  await appendFile(join(repo, 'objects/info/alternates'), `${lender}/objects\n`);
}

/** Tells git not to look for the commits' parents. */
export async function markShallow(repo: string, commits: string[]): Promise<void> {
  if (commits.length > 0) await appendFile(join(repo, 'shallow'), `${commits.join('\n')}\n`);
}

/** The commits at which the repository's history ends early. */
export async function shallowCommits(repo: string): Promise<string[]> {
  const file = join(repo, 'shallow');
  return existsSync(file) ? (await readFile(file, 'utf8')).split('\n').filter(Boolean) : [];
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

/** Those of the names that stand for an object of the repository. */
export async function presentAmong(names: string[], options: GitOptions): Promise<Set<string>> {
  if (names.length === 0) return new Set();
  const input = `${names.join('\n')}\n`;
  const answers = (await git(['cat-file', '--buffer', '--batch-check'], { ...options, input })).split('\n');
  return new Set(names.filter((_, index) => !answers[index]?.endsWith(' missing')));
}

export async function contains(
  { repo }: { repo: string },
  descendant: string,
  ancestor: string,
): Promise<boolean> {
  return (
    descendant === ancestor || gitAgrees(['merge-base', '--is-ancestor', ancestor, descendant], { repo })
  );
}

/** Makes a repository of an upload. */
export async function unpackSnapshot(repo: string, commit: string, upload: Chunks): Promise<SnapshotHistory> {
  const { label, pack } = await splitLabel(upload);
  const history = label.startsWith('{')
    ? validate(SnapshotHistory, parseJson(label))
    : { branch: null, base: null, tags: [], shallow: [commit] };
  initRepository(repo);
  await git(['index-pack', '--stdin'], { repo, input: pack });
  await markShallow(repo, history.shallow);
  return history;
}
