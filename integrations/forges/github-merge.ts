import { z } from 'zod';
import type { ForgeHttp } from './http';
import { Text } from './hub-shapes';

/** A token that may not administer the repository is not always shown these. */
const Allowed = z.boolean().default(true);
const Settings = z.object({
  allow_merge_commit: Allowed,
  allow_rebase_merge: Allowed,
  allow_squash_merge: Allowed,
});

/** A merge commit keeps the very commits, and a rebase one for each. */
const METHODS = [
  ['merge', 'allow_merge_commit'],
  ['rebase', 'allow_rebase_merge'],
  ['squash', 'allow_squash_merge'],
] as const;

const MERGEABLE = ['clean', 'unstable', 'has_hooks'];

const OBSTACLES: Partial<Record<string, string>> = {
  blocked: "The base branch's rules are not met, such as its reviews",
  behind: 'The branch is not up to date',
  dirty: 'The branch has conflicts',
  draft: 'It is a draft',
};

/** A branch's rules may forbid a method that the repository allows. */
const OTHER_METHOD = /are not allowed|merge commits|be rebased/i;

export async function mergeOnGitHub(
  http: ForgeHttp,
  repo: string,
  number: number,
  commit: string,
): Promise<string | undefined> {
  const pull = `${repo}/pulls/${number}`;
  // Asked first, since GitHub would let an administrator's token merge against the rules.
  const { mergeable_state: state } = await http.get(z.object({ mergeable_state: Text }), pull);
  if (!MERGEABLE.includes(state)) return OBSTACLES[state] ?? 'GitHub is still checking it';

  const settings = await http.get(Settings, repo);
  let refusal: string | undefined = 'The repository allows no way to merge';
  for (const [method] of METHODS.filter(([, setting]) => settings[setting])) {
    refusal = await http.ask('PUT', `${pull}/merge`, { sha: commit, merge_method: method }, [405, 409]);
    if (!refusal || !OTHER_METHOD.test(refusal)) break;
  }
  return refusal;
}
