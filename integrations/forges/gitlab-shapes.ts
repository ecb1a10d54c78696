// What GitLab's API answers.
import { z } from 'zod';
import { type BareIssue, GHOST, type PullRequest } from '../../domain/forge/forge';
import { Text } from './hub-shapes';

const DRAFT = /^(Draft:|\[Draft\]|\(Draft\))\s*/i;

const Username = z
  .object({ username: z.string() })
  .nullish()
  .transform((user) => user?.username ?? GHOST);

const Issuable = z.object({
  iid: z.int(),
  web_url: z.string(),
  title: z.string(),
  description: Text,
  state: z.string(),
  author: Username,
  labels: z.array(z.string()),
});

export const MergeRequest = Issuable.extend({
  source_branch: z.string(),
  target_branch: z.string(),
  source_project_id: z.number().nullable(),
  target_project_id: z.number(),
  sha: Text,
  merge_commit_sha: Text,
  squash_commit_sha: Text,
}).transform((raw): PullRequest => ({
  number: raw.iid,
  url: raw.web_url,
  title: raw.title.replace(DRAFT, ''),
  body: raw.description,
  state: raw.state === 'merged' || raw.state === 'closed' ? raw.state : 'open',
  draft: DRAFT.test(raw.title),
  author: raw.author,
  branch: raw.source_branch,
  base: raw.target_branch,
  commit: raw.sha,
  // A fast-forward has no merge commit.
  mergeCommit: raw.state === 'merged' ? raw.merge_commit_sha || raw.squash_commit_sha || raw.sha : undefined,
  fromFork: raw.source_project_id !== raw.target_project_id,
  labels: raw.labels,
}));

export const GitLabIssue = Issuable.transform(
  ({ iid, web_url, description, state, ...issue }): BareIssue => ({
    ...issue,
    number: iid,
    url: web_url,
    body: description,
    state: state === 'closed' ? 'closed' : 'open',
  }),
);

/** The free plan has only `relates_to`. */
export const Link = z.object({ web_url: z.string(), state: z.string(), link_type: Text });

const LineNumbers = z.object({ old_line: z.int().nullish(), new_line: z.int().nullish() });

/** The old side is the file at `base_sha`. Its own line is the last of a range. */
export const Position = LineNumbers.extend({
  base_sha: Text,
  head_sha: Text,
  old_path: Text,
  new_path: z.string(),
  line_range: z.object({ start: LineNumbers.nullish() }).nullish(),
});
export type Position = z.infer<typeof Position>;

export const File = z
  .object({ content: z.string() })
  .transform(({ content }) => Buffer.from(content, 'base64'));

export const Note = z.object({
  id: z.number(),
  author: Username,
  body: Text,
  updated_at: z.string(),
  system: z.boolean(),
  internal: z.boolean().nullish(),
  resolved: z.boolean().nullish(),
  position: Position.nullish(),
});
export type Note = z.infer<typeof Note>;

/** How a system note on an edit begins. */
export const EDITED = /^(<p>)?changed (title|the description)/;

/** A label that has been deleted is null. */
export const LabelEvent = z.object({
  action: z.string(),
  label: z.object({ name: z.string() }).nullish(),
  user: Username,
  created_at: z.string(),
});

export const Member = z.object({ username: z.string(), access_level: z.int() });

export const Diff = z.object({ old_path: z.string(), new_path: z.string() });

export const Pipeline = z.object({ id: z.number(), ref: z.string() });
