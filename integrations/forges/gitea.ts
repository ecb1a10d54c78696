import { z } from 'zod';
import {
  type BareIssue,
  ForgeError,
  type Labelling,
  type NewPullRequest,
  type PullRequest,
  type PullRequestText,
} from '../../domain/forge/forge';
import { GiteaChecks } from './gitea-checks';
import { mergeOnGitea } from './gitea-merge';
import { HubForge, type ReviewComment } from './hub-forge';
import { HubBlockers, HubIssues, Login, RawPullRequest, Text, toPullRequest } from './hub-shapes';
import { type IssueHistory, MAX_ISSUES_FOUND } from './rest-forge';

export const GITEA_DRAFT = /^(WIP:|\[WIP\])\s*/i;
/** Pull requests cannot be listed by branch, so the search for one that has ended must stop somewhere. */
const RECENT_PAGES = 4;
const MAX_BLOCKER_PAGES = 10;

const GiteaPullRequest = RawPullRequest.transform((raw): PullRequest => ({
  ...toPullRequest(raw),
  title: raw.title.replace(GITEA_DRAFT, ''),
  draft: GITEA_DRAFT.test(raw.title),
  // Once the branch is deleted, only the label still has its name.
  branch: raw.head.label || raw.head.ref,
}));

/** `position` is a line of the new file. For a line that was removed it is 0, and `original_position` counts. */
const GiteaReviewComment = z
  .object({
    id: z.number(),
    pull_request_review_id: z.number(),
    user: Login,
    resolver: z.object({}).nullish(),
    path: z.string(),
    body: Text,
    diff_hunk: Text,
    position: z.int(),
    original_position: z.int(),
  })
  .transform(({ id, user, path, body, position, ...raw }): ReviewComment => {
    const line = position || raw.original_position;
    return {
      ...{ id, author: user, path, body },
      lines: line ? { line, endLine: line, side: position ? 'new' : 'old' } : null,
      reviewId: raw.pull_request_review_id,
      hunk: raw.diff_hunk,
      isResolved: Boolean(raw.resolver),
    };
  });

const Timeline = z
  .array(
    z.object({
      id: z.number(),
      user: Login,
      body: Text,
      created_at: z.string(),
      label: z.object({ name: z.string() }).nullish(),
    }),
  )
  .nullable()
  .transform((entries) => entries ?? []);

/** Gitea, and its fork Forgejo. */
export class Gitea extends HubForge {
  protected readonly checks = new GiteaChecks(this.http, this.repo, this.apiUrl);

  override async mayWrite(user: string): Promise<boolean> {
    if (this.repository.toLowerCase().startsWith(`${user.toLowerCase()}/`)) return true;
    return super.mayWrite(user).catch((error: unknown) => {
      if (!(error instanceof ForgeError) || error.fault !== 'permission') throw error;
      throw new ForgeError(
        'permission',
        `Gitea tells only an administrator of ${this.repository} whether ${user} has write access. Give the token's account that role in the repository.`,
      );
    });
  }

  async listLabellings(number: number, since?: string): Promise<Required<Labelling>[]> {
    const added = new Map<string, Required<Labelling>>();
    const timeline = await this.http.list(Timeline, `${this.repo}/issues/${number}/timeline`, { since });
    for (const { id, user, body, label, created_at } of timeline) {
      if (!label) continue;
      // The entry for a label that was removed has no body.
      if (body) added.set(label.name, { id: String(id), label: label.name, by: user, at: created_at });
      else added.delete(label.name);
    }
    return [...added.values()];
  }

  readPullRequest(number: number): Promise<PullRequest> {
    return this.http.get(GiteaPullRequest, `${this.repo}/pulls/${number}`);
  }

  async updatePullRequest(number: number, { title, body }: PullRequestText): Promise<PullRequest> {
    const { draft } = await this.readPullRequest(number);
    const text = { title: draft ? `WIP: ${title}` : title, body };
    return this.http.send(GiteaPullRequest, 'PATCH', `${this.repo}/pulls/${number}`, text);
  }

  mergePullRequest(number: number, commit: string): Promise<string | undefined> {
    return mergeOnGitea(this.http, this.repo, number, commit);
  }

  protected pullRequests(_branch: string, state: 'open' | 'all'): Promise<PullRequest[]> {
    const maxPages = state === 'all' ? RECENT_PAGES : undefined;
    return this.http.list(z.array(GiteaPullRequest), `${this.repo}/pulls`, { state }, maxPages);
  }

  protected createPullRequest({ title, body, branch, base, draft }: NewPullRequest): Promise<PullRequest> {
    const request = { title: draft ? `WIP: ${title}` : title, body, head: branch, base };
    return this.http.send(GiteaPullRequest, 'POST', `${this.repo}/pulls`, request);
  }

  protected async commentsOfReviews(pull: string, reviewIds: number[]): Promise<ReviewComment[]> {
    const all: ReviewComment[] = [];
    for (const id of reviewIds) {
      all.push(...(await this.http.list(z.array(GiteaReviewComment), `${pull}/reviews/${id}/comments`)));
    }
    // Only the first comment of a thread is marked as resolved.
    const firsts = new Map<string, ReviewComment>();
    return all
      .sort((a, b) => a.id - b.id)
      .map((comment) => {
        const thread = JSON.stringify([comment.reviewId, comment.path, comment.lines]);
        const first = firsts.get(thread) ?? comment;
        firsts.set(thread, first);
        return { ...comment, isReply: first !== comment, isResolved: first.isResolved };
      });
  }

  /** Gitea does not say when a description was edited, so any change to the issue may have been that. */
  protected async history(number: number): Promise<IssueHistory> {
    const labellings = await this.listLabellings(number);
    const issue = await this.http.get(z.object({ updated_at: z.string() }), `${this.repo}/issues/${number}`);
    return { labellings, mayBeEditedSince: (at) => Date.parse(issue.updated_at) > at };
  }

  /** This list names no next page. */
  protected async blockers(number: number): Promise<z.infer<typeof HubBlockers>> {
    const all = [];
    for (let page = 1; page <= MAX_BLOCKER_PAGES; page++) {
      const found = await this.http.get(HubBlockers, `${this.repo}/issues/${number}/dependencies`, {
        page,
        limit: 50,
      });
      if (found.length === 0) break;
      all.push(...found);
    }
    return all;
  }

  protected openIssues(text: string): Promise<BareIssue[]> {
    const query = { state: 'open', type: 'issues', q: text || undefined, limit: MAX_ISSUES_FOUND };
    return this.http.get(HubIssues, `${this.repo}/issues`, query);
  }
}
