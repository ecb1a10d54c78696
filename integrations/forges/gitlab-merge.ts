import { z } from 'zod';
import type { ForgeHttp } from './http';
import { Text } from './hub-shapes';

const CHECKING = 'GitLab is still checking it';

/** GitLab has more of them with each release. Those are shown by their own names. */
const OBSTACLES: Partial<Record<string, string>> = {
  checking: CHECKING,
  preparing: CHECKING,
  unchecked: CHECKING,
  approvals_syncing: CHECKING,
  ci_must_pass: 'A pipeline must succeed',
  ci_still_running: 'Its pipeline is still running',
  status_checks_must_pass: 'Its status checks must pass',
  not_approved: 'It needs an approval',
  requested_changes: 'A reviewer has asked for changes',
  discussions_not_resolved: 'Its threads must be resolved',
  need_rebase: 'The branch is not up to date',
  conflict: 'The branch has conflicts',
  draft_status: 'It is a draft',
};

const Settings = z.object({ squash_option: Text, merge_trains_enabled: z.boolean().nullish() });

/** The project decides on the method. Only squashing is a choice. */
export async function mergeOnGitLab(
  http: ForgeHttp,
  project: string,
  number: number,
  commit: string,
): Promise<string | undefined> {
  const request = `${project}/merge_requests/${number}`;
  // Asked first, since the refusal of a merge names no cause.
  const { detailed_merge_status: status } = await http.get(
    z.object({ detailed_merge_status: Text }),
    request,
  );
  if (status && status !== 'mergeable') return OBSTACLES[status] ?? `Its merge status is ${status}`;

  const { squash_option, merge_trains_enabled } = await http.get(Settings, project);
  // This call would pass the train by.
  if (merge_trains_enabled) return 'A person has to add it to the merge train';
  const how = { sha: commit, squash: squash_option === 'always' };
  const refusal = await http.ask('PUT', `${request}/merge`, how, [401, 405, 406, 409, 422]);
  // The token is valid, as the calls above have shown.
  return refusal?.startsWith('401') ? "The token's account may not merge into the base branch" : refusal;
}
