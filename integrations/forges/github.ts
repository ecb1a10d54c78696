import { z } from 'zod';
import type { BareIssue, NewPullRequest, PullRequest, PullRequestText } from '../../domain/forge/forge';
import type { ForgeAccess } from '../../domain/forge/location';
import { GitHubChecks } from './github-checks';
import { readGitHubHistory } from './github-history';
import { mergeOnGitHub } from './github-merge';
import { HubForge, type ReviewComment } from './hub-forge';
import { HubBlockers, HubIssues, Login, RawPullRequest, Text, toPullRequest } from './hub-shapes';
import { type IssueHistory, MAX_ISSUES_FOUND } from './rest-forge';

const GitHubPullRequest = RawPullRequest.transform(toPullRequest);

/** A later push may leave a comment without `line`. Its original lines are those of its hunk. */
const GitHubReviewComment = z
  .object({
    id: z.number(),
    pull_request_review_id: z.number().nullable(),
    user: Login,
    path: z.string(),
    body: Text,
    diff_hunk: Text,
    subject_type: Text,
    side: Text,
    line: z.int().nullish(),
    original_line: z.int().nullish(),
    original_start_line: z.int().nullish(),
  })
  .transform((raw): ReviewComment => {
    const { id, user, path, body, original_line: last, original_start_line: first } = raw;
    const endLine = raw.subject_type === 'file' ? null : (raw.line ?? last);
    const above = first && last ? Math.max(last - first, 0) : 0;
    const side = raw.side === 'LEFT' ? 'old' : 'new';
    return {
      ...{ id, author: user, path, body },
      lines: endLine ? { line: endLine - above, endLine, side } : null,
      reviewId: raw.pull_request_review_id ?? 0,
      hunk: raw.diff_hunk,
    };
  });

const Found = z.object({ items: HubIssues }).transform(({ items }) => items);

/** github.com, and GitHub Enterprise. */
export class GitHub extends HubForge {
  protected readonly checks = new GitHubChecks(this.http, this.repo);

  constructor(access: ForgeAccess) {
    super(access, { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' });
  }

  readPullRequest(number: number): Promise<PullRequest> {
    return this.http.get(GitHubPullRequest, `${this.repo}/pulls/${number}`);
  }

  updatePullRequest(number: number, { title, body }: PullRequestText): Promise<PullRequest> {
    return this.http.send(GitHubPullRequest, 'PATCH', `${this.repo}/pulls/${number}`, { title, body });
  }

  mergePullRequest(number: number, commit: string): Promise<string | undefined> {
    return mergeOnGitHub(this.http, this.repo, number, commit);
  }

  protected pullRequests(branch: string, state: 'open' | 'all'): Promise<PullRequest[]> {
    const head = this.repository.replace(/\/.*/, ':') + branch;
    return this.http.get(z.array(GitHubPullRequest), `${this.repo}/pulls`, { head, state });
  }

  protected createPullRequest({ title, body, branch, base, draft }: NewPullRequest): Promise<PullRequest> {
    const request = { title, body, head: branch, base, draft };
    return this.http.send(GitHubPullRequest, 'POST', `${this.repo}/pulls`, request);
  }

  /** The review's own list of its comments has no line numbers. */
  protected async commentsOfReviews(pull: string, reviewIds: number[]): Promise<ReviewComment[]> {
    const all =
      reviewIds.length > 0 ? await this.http.list(z.array(GitHubReviewComment), `${pull}/comments`) : [];
    return all.filter(({ reviewId }) => reviewIds.includes(reviewId));
  }

  protected history(number: number): Promise<IssueHistory | null> {
    return readGitHubHistory(this.http, this.repository, number);
  }

  protected blockers(number: number): Promise<z.infer<typeof HubBlockers>> {
    return this.http.list(HubBlockers, `${this.repo}/issues/${number}/dependencies/blocked_by`);
  }

  protected openIssues(text: string): Promise<BareIssue[]> {
    // In quotes a word is no qualifier, so `repo:` cannot widen the search.
    const words = text.match(/[^\s"\\]+/g)?.map((word) => `"${word}"`);
    const q = [`repo:${this.repository}`, 'is:issue', 'is:open', ...(words ?? [])].join(' ');
    const sort = words ? undefined : 'created';
    return this.http.get(Found, '/search/issues', { q, sort, per_page: MAX_ISSUES_FOUND });
  }
}
