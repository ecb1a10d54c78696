// How the fakes protect `main`, and merge in their git repositories.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const REFUSE_MAIN = `#!/bin/sh
if grep -q ' refs/heads/main$'; then echo 'Protected branch update failed for refs/heads/main.'; exit 1; fi
`;

/** As a server's own hook would, which the API does not show. */
export function refusePushesToMain(repo) {
  const hooks = join(repo.git.path, '.git/hooks');
  mkdirSync(hooks, { recursive: true });
  writeFileSync(join(hooks, 'pre-receive'), REFUSE_MAIN, { mode: 0o755 });
}

/** A merge into `main` then needs the `checks` and so many `approvals`. As by default, an administrator may still push. */
export function protect(repo, { checks = [], approvals = 0 } = {}) {
  Object.assign(repo.rules, { protection: checks, approvals });
}

export const allows = (repo, method) => repo.rules.methods?.includes(method) ?? true;

/** `conflict`, `checks` or `approvals`. Undefined if it can be merged. */
export function obstacleTo(repo, pull) {
  const head = repo.headOf(pull);
  try {
    repo.git.git('merge-tree', '--write-tree', pull.base, head);
  } catch {
    return 'conflict';
  }
  const { protection = [], approvals = 0 } = pull.base === 'main' ? repo.rules : {};
  const hasPassed = (name) =>
    repo.checks.some((check) => check.commit === head && check.name === name && check.state === 'success');
  if (!protection.every(hasPassed)) return 'checks';
  return pull.reviews.filter(({ event }) => event === 'APPROVED').length < approvals
    ? 'approvals'
    : undefined;
}

/** `method` is merge, ff, rebase or squash. `closing` is the text whose references count, on the default branch only. */
export function mergePull(repo, pull, method, closing) {
  const git = (...args) => repo.git.git(...args);
  const head = repo.headOf(pull);
  git('checkout', pull.base);
  if (method === 'merge') git('merge', '--no-ff', `--message=Merge ${pull.branch}`, head);
  if (method === 'ff') git('merge', '--ff-only', head);
  if (method === 'rebase') git('cherry-pick', '-x', `${pull.base}..${head}`);
  if (method === 'squash') {
    git('merge', '--squash', head);
    git('commit', `--message=${pull.title}`);
  }
  Object.assign(pull, { state: 'merged', endedAt: head, method, mergeCommit: git('rev-parse', 'HEAD') });
  git('checkout', 'main');

  const references = pull.base === 'main' ? [...closing.matchAll(/\b(?:Closes|Fixes) #(\d+)/g)] : [];
  for (const issue of repo.issues) {
    if (references.some(([, number]) => Number(number) === issue.number)) issue.state = 'closed';
  }
}
