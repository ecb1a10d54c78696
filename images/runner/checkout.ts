import { appendFileSync, copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RUNTREE } from '../../domain/run/commit-identity';
import { newGitFolder } from '../../domain/sandbox/git-folder';
import type { History } from '../../domain/sandbox/history';
import type { Job } from '../../domain/sandbox/sandbox';
import { LFS_STORE, ORIGIN_HELPER, REFS_FILE } from '../checkout-layout';
import { BASE_OBJECTS, CHECKOUT } from '../layout';
import { gitIn } from './git';

type Settings = Record<string, string>;

export async function prepareCheckout(job: Job): Promise<void> {
  const git = gitIn(CHECKOUT);
  const gitDir = join(CHECKOUT, '.git');
  initRepository(gitDir, job);
  if (job.history) addOrigin(gitDir, job.branch, job.history);
  await git('checkout', '--quiet', '-B', job.branch, job.startCommit);
  for (const { path, commit } of job.submodules) {
    initRepository(join(CHECKOUT, path, '.git'), submoduleJob(job, commit));
    await gitIn(join(CHECKOUT, path))('checkout', '--quiet', '--detach', commit);
  }
  if (!job.mergeCommit) return;

  // It is meant to stop at a conflict. Only a merge that did not begin is a fault.
  await git('merge', '--no-commit', '--no-ff', job.mergeCommit).catch(() =>
    git('rev-parse', '--verify', 'MERGE_HEAD'),
  );
}

/** A submodule has one commit, and no origin. */
export function submoduleJob(job: Job, commit: string): Job {
  return { ...job, history: undefined, originCommit: commit, baseCommit: commit, startCommit: commit };
}

/** Makes a repository with the job's history. Its objects stay where the agent cannot damage them. */
export function initRepository(
  gitDir: string,
  job: Job,
  { bare = false, moreObjects = [] as string[] } = {},
): void {
  for (const { path, content } of newGitFolder({ bare })) {
    if (content === undefined) mkdirSync(join(gitDir, path), { recursive: true });
    else writeFileSync(join(gitDir, path), content);
  }
  writeFileSync(join(gitDir, 'objects/info/alternates'), `${[BASE_OBJECTS, ...moreObjects].join('\n')}\n`);
  const shallow = job.history?.shallow ?? [job.originCommit];
  if (shallow.length > 0) writeFileSync(join(gitDir, 'shallow'), `${shallow.join('\n')}\n`);
  configure(gitDir, 'user', { ...(job.author ?? RUNTREE) });
  configure(gitDir, 'lfs', { storage: LFS_STORE });
  // Without the agent's variables, which may be meant for another Node.js.
  const filter = `env -i ${process.execPath} ${__filename} lfs-filter`;
  configure(gitDir, 'filter "lfs"', { process: filter, required: 'true' });
}

/** Written as files, since a call of git for each would slow every start. */
function addOrigin(gitDir: string, branch: string, { url, base, follows }: History): void {
  copyFileSync(REFS_FILE, join(gitDir, 'packed-refs'));
  configure(gitDir, 'remote "origin"', { url, fetch: '+refs/heads/*:refs/remotes/origin/*', vcs: 'runtree' });
  configure(gitDir, 'alias', { 'remote-runtree': `!sh ${ORIGIN_HELPER}` });
  // Otherwise `git pull` asks how to join two branches. A merge adds to what has been pushed.
  configure(gitDir, 'pull', { rebase: 'false' });
  const follow = (own: string, remote: string): void =>
    configure(gitDir, `branch ${quoted(own)}`, { remote: 'origin', merge: `refs/heads/${remote}` });
  if (follows && branch !== base?.name) follow(branch, follows);
  if (!base) return;
  follow(base.name, base.name);
  mkdirSync(join(gitDir, 'refs/remotes/origin'), { recursive: true });
  writeFileSync(join(gitDir, 'refs/remotes/origin/HEAD'), `ref: refs/remotes/origin/${base.name}\n`);
}

export function configure(gitDir: string, section: string, settings: Settings): void {
  const lines = Object.entries(settings).map(([name, value]) => `\t${name} = ${quoted(value)}\n`);
  appendFileSync(join(gitDir, 'config'), `[${section}]\n${lines.join('')}`);
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&')}"`;
}
