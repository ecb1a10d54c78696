import { z } from 'zod';
import type { ForgeHttp } from './http';

/** A fast-forward cannot happen on a base that has moved. All but the last keep one commit for each. */
const METHODS = [
  ['fast-forward-only', 'allow_fast_forward_only_merge'],
  ['rebase', 'allow_rebase'],
  ['merge', 'allow_merge_commits'],
  ['rebase-merge', 'allow_rebase_explicit'],
  ['squash', 'allow_squash_merge'],
] as const;

const Settings = z.record(z.string(), z.unknown());

/** Gitea applies a branch's rules to every account, unless it is told to force the merge. */
export async function mergeOnGitea(
  http: ForgeHttp,
  repo: string,
  number: number,
  commit: string,
): Promise<string | undefined> {
  const settings = await http.get(Settings, repo);
  const [method] = METHODS.find(([, setting]) => settings[setting] === true) ?? [];
  if (!method) return 'The repository allows no way to merge';
  return http.ask(
    'POST',
    `${repo}/pulls/${number}/merge`,
    { Do: method, head_commit_id: commit },
    [405, 409],
  );
}
