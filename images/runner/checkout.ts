import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Job } from '../../domain/sandbox/sandbox';
import { BASE_OBJECTS, CHECKOUT } from '../layout';
import { gitIn } from './git';

const IDENTITY = '[user]\n\tname = Runtree\n\temail = runtree@localhost\n';

export async function prepareCheckout(job: Job): Promise<void> {
  await checkOut(CHECKOUT, job.originCommit, ['-B', job.branch, job.startCommit]);
  for (const { path, commit } of job.submodules) {
    await checkOut(join(CHECKOUT, path), commit, ['--detach', commit]);
  }
  if (!job.mergeCommit) return;

  const git = gitIn(CHECKOUT);
  // It is meant to stop at a conflict. Only a merge that did not begin is a fault.
  await git('merge', '--no-commit', '--no-ff', job.mergeCommit).catch(() =>
    git('rev-parse', '--verify', 'MERGE_HEAD'),
  );
}

async function checkOut(folder: string, oldestCommit: string, target: string[]): Promise<void> {
  const git = gitIn(folder);
  await git('init', '--quiet');
  startFrom(join(folder, '.git'), oldestCommit);
  await git('checkout', '--quiet', ...target);
}

/** Gives a new repository a history that begins at `commit`. Its objects stay where the agent cannot damage them. */
export function startFrom(gitDir: string, commit: string, moreObjects: string[] = []): void {
  writeFileSync(join(gitDir, 'objects/info/alternates'), `${[BASE_OBJECTS, ...moreObjects].join('\n')}\n`);
  writeFileSync(join(gitDir, 'shallow'), `${commit}\n`);
  appendFileSync(join(gitDir, 'config'), IDENTITY);
}
