// GitHub's shapes, which Gitea has taken over.
import { z } from 'zod';
import { type BareIssue, type Comment, GHOST, type PullRequest } from '../../domain/forge/forge';

export const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? '');

/** An account that was deleted has none. */
export const Login = z
  .object({ login: z.string() })
  .nullish()
  .transform((user) => user?.login ?? GHOST);

const Labels = z
  .array(z.object({ name: z.string() }))
  .nullish()
  .transform((labels) => labels?.map(({ name }) => name) ?? []);

const End = z.object({
  ref: z.string(),
  label: Text,
  sha: z.string(),
  repo: z.object({ id: z.number() }).nullish(),
});

export const RawPullRequest = z.object({
  number: z.int(),
  html_url: z.string(),
  title: z.string(),
  body: Text,
  state: z.string(),
  draft: z.boolean().default(false),
  merged_at: z.string().nullish(),
  merge_commit_sha: Text,
  user: Login,
  labels: Labels,
  head: End,
  base: End,
});

export function toPullRequest(raw: z.infer<typeof RawPullRequest>): PullRequest {
  const { number, title, body, draft, labels, head, base } = raw;
  return {
    number,
    url: raw.html_url,
    title,
    body,
    state: raw.state === 'open' ? 'open' : raw.merged_at ? 'merged' : 'closed',
    draft,
    author: raw.user,
    branch: head.ref,
    base: base.ref,
    commit: head.sha,
    // Until then, GitHub names a trial merge.
    mergeCommit: (raw.merged_at && raw.merge_commit_sha) || undefined,
    fromFork: !head.repo || head.repo.id !== base.repo?.id,
    labels,
  };
}

export const HubComment = z
  .object({ id: z.number(), user: Login, body: Text, updated_at: z.string() })
  .transform(({ id, user, body, updated_at }): Comment => ({
    id,
    author: user,
    body,
    changedAt: updated_at,
  }));

const RawIssue = z.object({
  number: z.int(),
  html_url: z.string(),
  title: z.string(),
  body: Text,
  state: z.enum(['open', 'closed']),
  user: Login,
  labels: Labels,
  pull_request: z.object({}).nullish(),
});

/** Both forges count a pull request as an issue. Here it is null. */
export const HubIssue = RawIssue.transform(({ html_url, user, pull_request, ...issue }): BareIssue | null =>
  pull_request ? null : { ...issue, url: html_url, author: user },
);

/** It may be a pull request, or in another repository. Gitea hides all but the state of one that the token may not see. */
export const HubBlockers = z.array(
  z
    .object({ html_url: Text, state: RawIssue.shape.state })
    .transform(({ html_url, state }) => ({ url: html_url, state })),
);

export const HubIssues = z.array(HubIssue).transform((issues) => issues.filter((issue) => issue !== null));
