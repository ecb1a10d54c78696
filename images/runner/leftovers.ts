import { join } from 'node:path';
import type { Job } from '../../domain/sandbox';
import { CHECKOUT } from '../layout';
import { gitIn } from './git';
import { notify, printPatch } from './print';

const MAX_REPORTED_REFS = 5;

/** Tells of work that is in the checkout's folder, and yet not in the diff. `head` is the agent's last commit that is. */
export async function reportLeftovers(job: Job, head: string): Promise<void> {
  const orNothing = (): string => '';

  for (const { path, commit } of job.submodules) {
    const status = await gitIn(join(CHECKOUT, path))('status', '--porcelain=2', '--branch').catch(orNothing);
    if (!status.includes(commit) || /^[^#]/m.test(status)) {
      notify(`Changes inside the submodule ${path} belong to another repository, and are not in the diff.`);
    }
  }

  const git = gitIn(CHECKOUT, { GIT_DIR: join(CHECKOUT, '.git') });
  const refs = await git(
    'for-each-ref',
    `--count=${MAX_REPORTED_REFS}`,
    `--no-merged=${head}`,
    '--format=%(refname)',
    'refs/heads',
    'refs/stash',
  ).catch(orNothing);
  for (const ref of refs.split('\n').filter(Boolean)) {
    const patch = await git('diff', '--no-ext-diff', '--no-textconv', job.baseCommit, ref).catch(orNothing);
    if (!patch) continue;
    const place = ref === 'refs/stash' ? 'in the stash' : `on the branch ${ref.replace('refs/heads/', '')}`;
    notify(
      `The agent left work ${place}, which is not in the diff. Its patch is the next event, at debug verbosity.`,
    );
    printPatch(patch);
  }
}
