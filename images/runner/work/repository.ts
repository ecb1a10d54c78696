// The work is saved from a git folder of the runner's own, so that whatever the agent did to `.git` (hooks, filters,
// locks, a half-done rebase, deleting it) cannot lose it.
import { randomUUID } from 'node:crypto';
import { cpSync, existsSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { Job } from '../../../domain/sandbox/sandbox';
import { CHECKOUT, OUT, SETUP_PRODUCTS } from '../../layout';
import { configure, initRepository } from '../checkout';
import { type Git, gitIn } from '../git';
import { type Baseline, readBaseline } from './baseline';

export interface Repository {
  job: Job;
  /** The checkout, or a submodule in it. */
  folder: string;
  agentGit: string;
  gitDir: string;
  /** Has no working tree, so that no attribute makes its diffs differ from the worker's. */
  git: Git;
  /** Whether it can read the agent's commits. */
  hasAgentHistory: boolean;
  baseline: Baseline;
  /** What git has said of commits, by the question. The steps of saving ask the same again and again. */
  answers: Map<string, Promise<unknown>>;
  /** For the run's log. */
  notices: string[];
}

/** A file that differs between two trees. A renamed one has two paths. */
export interface Change {
  status: string;
  path: string;
  /** Its new mode and id. */
  entry: string;
  /** Lines for `editTree` that take the change back. */
  undo: string[];
}

export function openRepository(job: Job, hasAgentHistory: boolean, path = '.'): Repository {
  const folder = join(CHECKOUT, path);
  const agentGit = join(folder, '.git');
  const gitDir = mkdtempSync(join(OUT, 'git-'));
  const git = gitIn(gitDir, { GIT_DIR: gitDir });
  initRepository(gitDir, job, {
    bare: true,
    moreObjects: hasAgentHistory ? [join(agentGit, 'objects')] : [],
  });
  configure(gitDir, 'core', { excludesFile: SETUP_PRODUCTS });
  if (hasAgentHistory && existsSync(join(agentGit, 'info/exclude'))) {
    cpSync(join(agentGit, 'info/exclude'), join(gitDir, 'info/exclude'));
  }
  const baseline = readBaseline(path);
  return { job, folder, agentGit, gitDir, git, hasAgentHistory, baseline, answers: new Map(), notices: [] };
}

/** Git on a folder's files, with an empty index unless one is named. */
export function gitOn({ gitDir }: Repository, folder: string, index = join(gitDir, randomUUID())): Git {
  return gitIn(folder, { GIT_DIR: gitDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: index });
}

export function treeOf({ git, answers }: Repository, commit: string): Promise<string> {
  return askOnce(answers, git, ['rev-parse', `${commit}^{tree}`]);
}

export async function contains(
  { git, answers }: Repository,
  commit: string,
  ancestor: string,
): Promise<boolean> {
  const question = ['merge-base', '--is-ancestor', ancestor, commit];
  return commit === ancestor || (await askOnce(answers, git.ask, question)) !== undefined;
}

function askOnce<Answer>(
  answers: Repository['answers'],
  ask: (...args: string[]) => Promise<Answer>,
  args: string[],
): Promise<Answer> {
  const question = args.join(' ');
  if (!answers.has(question)) answers.set(question, ask(...args));
  return answers.get(question) as Promise<Answer>;
}

/** In the order of a patch between the two. */
export async function changesBetween({ git }: Repository, from: string, to: string): Promise<Change[]> {
  const fields = await git.list(['diff-tree', '-r', '-z', '--find-renames', from, to]);
  const changes: Change[] = [];
  for (let at = 0; at < fields.length;) {
    const [oldMode = '', mode = '', oldId = '', id = '', status = ''] = (fields[at++] ?? '')
      .slice(1)
      .split(' ');
    const oldPath = fields[at++] ?? '';
    const path = status.startsWith('R') ? (fields[at++] ?? '') : oldPath;
    const undo = [`0 ${id}\t${path}`, `${oldMode} ${oldId}\t${oldPath}`];
    changes.push({ status, path, entry: `${mode} ${id}`, undo });
  }
  return changes;
}

/** `lines` are as for `git update-index --index-info`, where the mode 0 removes a file. */
export async function editTree(repository: Repository, tree: string, lines: string[]): Promise<string> {
  if (lines.length === 0) return tree;
  const git = gitOn(repository, repository.folder);
  await git('read-tree', tree);
  await git.list(['update-index', '-z', '--index-info'], lines);
  return git('write-tree');
}
