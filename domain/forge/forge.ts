// What GitHub, GitLab and Gitea have in common, in one vocabulary.
import { z } from 'zod';
import { BaseUrl } from '../common/shapes';
import { isLoopback } from '../project/repo-url';
import { SecretName } from '../secret/secret';

export const ForgeKind = z.enum(['github', 'gitlab', 'gitea']);
export type ForgeKind = z.infer<typeof ForgeKind>;

export const FORGE_NAMES: Record<ForgeKind, string> = { github: 'GitHub', gitlab: 'GitLab', gitea: 'Gitea' };

export function isSafeForToken(url: URL): boolean {
  return url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback(url.hostname));
}

export const ForgeSettings = z
  .strictObject({
    kind: ForgeKind.describe('Forgejo is gitea'),
    apiUrl: BaseUrl.refine(
      (url) => !URL.canParse(url) || isSafeForToken(new URL(url)),
      'must be https://…, so that the token never travels unencrypted',
    )
      .optional()
      .describe("Default: the kind's usual address on the host of repoUrl"),
    secret: SecretName.optional().describe("Holds the API token. Default: the project's token credential"),
  })
  .meta({ id: 'ForgeSettings' });
export type ForgeSettings = z.infer<typeof ForgeSettings>;

/** Begins every text that Runtree writes on a forge. The author cannot tell, since it may use a person's account. */
export const OWN_MARKER = '<!-- runtree';

/** Runtree writes its marker first. A marker further down was quoted by a person. */
export function isOwnText(text: string): boolean {
  return text.trimStart().startsWith(OWN_MARKER);
}

/** The user name that forges show for any deleted account. */
export const GHOST = 'ghost';

export interface PullRequest {
  number: number;
  url: string;
  /** Without the prefix by which some forges mark a draft. */
  title: string;
  body: string;
  state: 'open' | 'merged' | 'closed';
  draft: boolean;
  author: string;
  branch: string;
  base: string;
  /** The head of its branch. A forge may take some seconds to notice a push. */
  commit: string;
  /** Once it is merged: the commit with which its base took it. */
  mergeCommit?: string;
  /** Its branch is in another repository. */
  fromFork: boolean;
  labels: string[];
}

export type PullRequestText = Pick<PullRequest, 'title' | 'body'>;
export type NewPullRequest = PullRequestText & Pick<PullRequest, 'branch' | 'base' | 'draft'>;

/** An issue or a pull request. The kind matters because GitLab numbers the two separately. */
export interface Thread {
  kind: 'issue' | 'pull_request';
  number: number;
}

export interface Comment {
  id: number;
  author: string;
  body: string;
  /** When it was written, or last edited. */
  changedAt: string;
}

/** A review that asks for changes. */
export interface Review {
  id: number;
  body: string;
  comments: { path: string; line: number | null; body: string }[];
}

/** A comment on a pull request's diff. */
export interface LineComment {
  id: number;
  author: string;
  body: string;
  path: string;
  /** Null for a comment on a whole file. */
  lines: { line: number; endLine: number; side: 'old' | 'new' } | null;
  /** Those lines. Empty where the forge does not tell. */
  quote: string;
  /** Whether it is part of a review that asks for changes. */
  asksForChanges: boolean;
}

export type CommentFilter = (comment: Pick<LineComment, 'author' | 'body'>) => boolean;

export interface Labelling {
  /** Differs each time that the label is added. */
  id: string;
  label: string;
  by: string;
  /** Where the forge's timeline says so. */
  at?: string;
}

export const IssueSummary = z
  .object({ number: z.int(), title: z.string(), url: z.string(), labels: z.array(z.string()) })
  .meta({ id: 'IssueSummary' });
export type IssueSummary = z.infer<typeof IssueSummary>;

export interface Issue extends IssueSummary {
  body: string;
  author: string;
  state: 'open' | 'closed';
  /** Oldest first. */
  comments: Comment[];
}

export type BareIssue = Omit<Issue, 'comments'>;

export interface Check {
  name: string;
  /** One that was skipped, or is allowed to fail, has succeeded. */
  state: 'pending' | 'succeeded' | 'failed' | 'cancelled';
  url: string | null;
  description: string;
  /** The end of a failed check's log, where the forge keeps one. */
  log?: string;
}

/** The name of Runtree's commit status. Branch protection requires it by this name, so it never changes. */
export const OWN_STATUS = 'runtree/verified';

export function isOwnStatus({ name }: { name: string }): boolean {
  return name === OWN_STATUS;
}

export interface CommitStatus {
  commit: string;
  /** The branch that the commit was pushed to. */
  branch: string;
  passed: boolean;
  description: string;
  url: string;
}

/** What the forge wants to see pass before it lets a commit into a branch. */
export interface RequiredCheck {
  name: string;
  /** False for a pattern or a rule that several checks may match. */
  isNamed: boolean;
  isMet: boolean;
}

export interface CommitChecks {
  state: Check['state'] | 'none';
  checks: Check[];
}

/** As on the forges' own pages, one failure decides without waiting for the rest. */
export function combineChecks(checks: Check[]): CommitChecks {
  const worstFirst = ['failed', 'pending', 'cancelled', 'succeeded'] as const;
  return {
    state: worstFirst.find((state) => checks.some((check) => check.state === state)) ?? 'none',
    checks,
  };
}

/** What a webhook can be asked to send. */
export type HookEvent =
  'push' | 'pull_request' | 'issue_labelled' | 'comment' | 'changes_requested' | 'checks_failed';

export interface Webhook {
  url: string;
  secret: string;
  events: HookEvent[];
}

export type ForgeFault = 'auth' | 'permission' | 'not_found' | 'invalid' | 'unavailable' | 'rate_limit';

/** Its message names the cause and the fix, and never holds the token. */
export class ForgeError extends Error {
  constructor(
    readonly fault: ForgeFault,
    message: string,
    /** Where the forge has said when to come back. */
    readonly retryAfterSeconds?: number,
  ) {
    super(message);
  }

  /** The same call may succeed later. Any other fault lasts until somebody changes something. */
  get isTemporary(): boolean {
    return this.fault === 'unavailable' || this.fault === 'rate_limit';
  }
}
