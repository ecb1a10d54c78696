import { z } from 'zod';
import { listRules } from './github-checks';
import type { ForgeHttp } from './http';
import { Text } from './hub-shapes';

/** A token that may not administer the repository is not always shown these. */
const Allowed = z.boolean().default(true);
const Settings = z.object({
  allow_merge_commit: Allowed,
  allow_rebase_merge: Allowed,
  allow_squash_merge: Allowed,
  squash_merge_commit_message: Text,
});

const Pull = z.object({ title: z.string(), mergeable_state: Text, base: z.object({ ref: z.string() }) });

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
  const { title, base, mergeable_state: state } = await http.get(Pull, pull);
  if ((await listRules(http, repo, base.ref)).some(({ type }) => type === 'merge_queue')) {
    return 'A person has to add it to the merge queue';
  }
  if (!MERGEABLE.includes(state)) return OBSTACLES[state] ?? 'GitHub is still checking it';

  const settings = await http.get(Settings, repo);
  let refusal: string | undefined = 'The repository allows no way to merge';
  for (const [method] of METHODS.filter(([, setting]) => settings[setting])) {
    // The default may be the description, whose quotes of agents would close issues as a commit's message.
    const listsCommits = method === 'squash' && settings.squash_merge_commit_message === 'COMMIT_MESSAGES';
    const how = { sha: commit, merge_method: method, commit_message: listsCommits ? undefined : title };
    refusal = await http.ask('PUT', `${pull}/merge`, how, [405, 409]);
    if (!refusal || !OTHER_METHOD.test(refusal)) break;
  }
  return refusal;
}
