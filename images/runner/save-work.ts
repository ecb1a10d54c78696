// Turns the checkout into a commit and a bundle. It works in a git folder of its own, so that whatever the
// agent did to `.git` (hooks, filters, locks, a half-done rebase, deleting it) cannot lose the work.
import { cpSync, existsSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Job } from '../../domain/sandbox';
import { BUNDLE_FILE, CHECKOUT, OUT } from '../layout';
import { startFrom } from './checkout';
import { type Git, gitIn } from './git';

const AGENT_GIT = join(CHECKOUT, '.git');
const GITLINK = '160000';

export async function saveWork(job: Job, notify: (text: string) => void): Promise<void> {
  rmSync(BUNDLE_FILE, { recursive: true, force: true });
  await bundle(job, { withAgentHistory: true }).catch(() => bundle(job, { withAgentHistory: false }));

  for (const { path, commit } of job.submodules) {
    const differences = await gitIn(join(CHECKOUT, path))('status', '--porcelain=2', '--branch').catch(
      () => '',
    );
    if (!differences.includes(commit) || /^[^#]/m.test(differences)) {
      notify(`Changes inside the submodule ${path} belong to another repository, and are not in the diff.`);
    }
  }
}

async function bundle(job: Job, { withAgentHistory }: { withAgentHistory: boolean }): Promise<void> {
  const base = job.baseCommit;
  const gitDir = mkdtempSync(join(OUT, 'git-'));
  const git = gitIn(CHECKOUT, { GIT_DIR: gitDir, GIT_WORK_TREE: CHECKOUT });
  await git('init', '--quiet', '--template=');
  startFrom(gitDir, base, withAgentHistory ? [join(AGENT_GIT, 'objects')] : []);

  let parent = base;
  if (withAgentHistory) {
    // Git spots an edit made in the second of the checkout by the index's own time.
    cpSync(join(AGENT_GIT, 'index'), join(gitDir, 'index'), { preserveTimestamps: true });
    const head = await gitIn(CHECKOUT, { GIT_DIR: AGENT_GIT })('rev-parse', 'HEAD');
    parent = await git('merge-base', '--is-ancestor', base, head).then(
      () => head,
      () => base,
    );
  } else {
    await git('read-tree', base);
  }

  await stageEverything(git, base);
  const tree = await git('write-tree');
  const [baseTree, parentTree] = (await git('rev-parse', `${base}^{tree}`, `${parent}^{tree}`)).split('\n');

  const draft = join(gitDir, 'work.bundle');
  if (tree === baseTree) {
    writeFileSync(draft, '');
  } else {
    const commit =
      tree === parentTree ? parent : await git('commit-tree', tree, '-p', parent, '-m', job.commitMessage);
    await git('update-ref', 'refs/heads/work', commit);
    await git('bundle', 'create', draft, `${base}..refs/heads/work`);
  }
  renameSync(draft, BUNDLE_FILE);
}

/** A repository that the agent made inside the checkout is staged as files: a link to its commit would lead nowhere. */
async function stageEverything(git: Git, base: string): Promise<void> {
  const untracked = (await git('ls-files', '-z', '--others', '--exclude-standard')).split('\0');
  const nested = untracked.filter((path) => path.endsWith('/'));

  if (nested.length === 0) {
    await git('add', '--all');
    const changes = await git('diff-index', '--cached', '-z', base);
    for (const [, oldMode, newMode, oldId, path = ''] of changes.matchAll(
      /:(\d+) (\d+) (\w+) \w+ \w\0([^\0]+)/g,
    )) {
      if (newMode !== GITLINK) continue;
      if (oldMode === GITLINK) {
        await git('update-index', '--cacheinfo', `${GITLINK},${oldId ?? ''},${path}`);
      } else {
        await git('update-index', '--force-remove', '--', path);
        nested.push(path);
      }
    }
  }

  const gitFolders = nested
    .map((path) => join(CHECKOUT, path, '.git'))
    .filter((folder) => existsSync(folder));
  for (const folder of gitFolders) rmSync(folder, { recursive: true });
  if (gitFolders.length > 0) await stageEverything(git, base);
}
