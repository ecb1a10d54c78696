import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Job } from '../../domain/sandbox';
import { BASE_OBJECTS, CHECKOUT } from '../layout';
import { gitIn } from './git';

const IDENTITY = '[user]\n\tname = Runtree\n\temail = runtree@localhost\n';

export async function prepareCheckout(job: Job): Promise<void> {
  await checkOut(CHECKOUT, job.baseCommit, ['-B', job.branch]);
  for (const { path, commit } of job.submodules) await checkOut(join(CHECKOUT, path), commit, ['--detach']);
}

async function checkOut(folder: string, commit: string, flags: string[]): Promise<void> {
  const git = gitIn(folder);
  await git('init', '--quiet');
  startFrom(join(folder, '.git'), commit);
  await git('checkout', '--quiet', ...flags, commit);
}

/** Gives a new repository the base commit, whose objects stay where the agent cannot damage them. */
export function startFrom(gitDir: string, commit: string, moreObjects: string[] = []): void {
  writeFileSync(join(gitDir, 'objects/info/alternates'), `${[BASE_OBJECTS, ...moreObjects].join('\n')}\n`);
  writeFileSync(join(gitDir, 'shallow'), `${commit}\n`);
  appendFileSync(join(gitDir, 'config'), IDENTITY);
}
