import { z } from 'zod';
import {
  type BareIssue,
  type Comment,
  type CommentFilter,
  type LineComment,
  type CommitStatus,
  OWN_STATUS,
  type Review,
  type Thread,
} from '../../domain/forge/forge';
import { quoteOf } from '../../domain/review/comment';
import { HubComment, HubIssue, HubIssues, Login, Text } from './hub-shapes';
import { MAX_ISSUE_PAGES, nullIfNotFound, RestForge } from './rest-forge';

export interface ReviewComment extends Omit<LineComment, 'quote' | 'asksForChanges'> {
  reviewId: number;
  /** The diff, up to the comment's last line. */
  hunk: string;
  /** Whether it was added to its review later. */
  isReply?: boolean;
  isResolved?: boolean;
}

const Permission = z.object({ permission: z.string() });
const Numbered = z.object({ number: z.int() });
const ChangedFile = z.object({ filename: z.string(), previous_filename: Text });
const ListedReview = z.object({ id: z.number(), user: Login, state: z.string(), body: Text });
type ListedReview = z.infer<typeof ListedReview>;

/** The calls in which Gitea follows GitHub. */
export abstract class HubForge extends RestForge {
  protected readonly repo = `/repos/${this.repository}`;
  protected readonly branches = `${this.repo}/branches`;
  protected readonly hooks = `${this.repo}/hooks`;

  /** `pull` is the pull request's path. */
  protected abstract commentsOfReviews(pull: string, reviewIds: number[]): Promise<ReviewComment[]>;

  async verify(): Promise<void> {
    await this.http.get(z.object({ full_name: z.string() }), this.repo);
  }

  async defaultBranch(): Promise<string> {
    return (await this.http.get(z.object({ default_branch: Text }), this.repo)).default_branch;
  }

  async mayWrite(user: string): Promise<boolean> {
    const path = `${this.repo}/collaborators/${encodeURIComponent(user)}/permission`;
    const access = await this.http.get(Permission, path).catch(nullIfNotFound);
    return ['write', 'admin', 'owner'].includes(access?.permission ?? '');
  }

  async listLatelyEnded(): Promise<number[]> {
    const order = this.kind === 'gitea' ? { sort: 'recentupdate' } : { sort: 'updated', direction: 'desc' };
    const ended = await this.http.get(z.array(Numbered), `${this.repo}/pulls`, { state: 'closed', ...order });
    return ended.map(({ number }) => number);
  }

  async listChangedPaths(number: number): Promise<string[]> {
    const files = await this.http.list(z.array(ChangedFile), `${this.repo}/pulls/${number}/files`);
    return files.flatMap(({ filename, previous_filename }) => [filename, previous_filename]).filter(Boolean);
  }

  async findReview(number: number, reviewer: string): Promise<Review | null> {
    const pull = `${this.repo}/pulls/${number}`;
    const review = (await this.reviews(pull)).findLast(
      (each) => each.user === reviewer && asksForChanges(each),
    );
    if (!review) return null;
    // Gitea files anybody's reply under the review that it answers.
    const comments = (await this.commentsOfReviews(pull, [review.id]))
      .filter(({ author }) => author === reviewer)
      .map(({ path, lines, body }) => ({ path, line: lines?.side === 'new' ? lines.endLine : null, body }));
    return { id: review.id, body: review.body, comments };
  }

  async listLineComments(number: number, isWanted: CommentFilter): Promise<LineComment[]> {
    const pull = `${this.repo}/pulls/${number}`;
    const reviews = (await this.reviews(pull)).filter(({ state }) => state !== 'PENDING');
    const asking = reviews.filter(asksForChanges).map(({ id }) => id);
    const comments = await this.commentsOfReviews(
      pull,
      reviews.map(({ id }) => id),
    );
    return comments
      .filter((comment) => !comment.isResolved && isWanted(comment))
      .map(({ reviewId, hunk, isReply, isResolved, ...comment }) => ({
        ...comment,
        quote: endOfHunk(hunk, comment.lines),
        asksForChanges: !isReply && asking.includes(reviewId),
      }))
      .sort((a, b) => a.id - b.id);
  }

  comment({ number }: Thread, body: string): Promise<Comment> {
    return this.http.send(HubComment, 'POST', `${this.repo}/issues/${number}/comments`, { body });
  }

  listComments({ number }: Thread): Promise<Comment[]> {
    return this.http.list(z.array(HubComment), `${this.repo}/issues/${number}/comments`);
  }

  async close({ kind, number }: Thread): Promise<void> {
    const path = `${this.repo}/${kind === 'issue' ? 'issues' : 'pulls'}/${number}`;
    await this.http.send(z.object({}), 'PATCH', path, { state: 'closed' });
  }

  protected async createStatus({ commit, passed, description, url }: CommitStatus): Promise<void> {
    const status = {
      context: OWN_STATUS,
      state: passed ? 'success' : 'failure',
      description,
      target_url: url,
    };
    await this.http.send(z.object({}), 'POST', `${this.repo}/statuses/${commit}`, status);
  }

  protected issue(number: number): Promise<BareIssue | null> {
    return this.http.get(HubIssue, `${this.repo}/issues/${number}`);
  }

  protected labelledIssues(labels: string | undefined): Promise<BareIssue[]> {
    return this.http.list(HubIssues, `${this.repo}/issues`, { state: 'open', labels }, MAX_ISSUE_PAGES);
  }

  private reviews(pull: string): Promise<ListedReview[]> {
    return this.http.list(z.array(ListedReview), `${pull}/reviews`);
  }
}

function asksForChanges({ state }: ListedReview): boolean {
  return state === 'CHANGES_REQUESTED' || state === 'REQUEST_CHANGES';
}

function endOfHunk(hunk: string, lines: LineComment['lines']): string {
  if (!lines) return '';
  const marks = lines.side === 'old' ? /^[ -]/ : /^[ +]/;
  const ofSide = hunk.split(/\r?\n/).filter((line) => marks.test(line));
  return quoteOf(ofSide.slice(lines.line - lines.endLine - 1).map((line) => line.slice(1)));
}
