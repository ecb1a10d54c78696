import { z } from 'zod';
import {
  type Comment,
  type CommitStatus,
  OWN_STATUS,
  type Review,
  type Thread,
} from '../../domain/forge/forge';
import { HubComment, HubIssue, Login, Text } from './hub-shapes';
import { type BareIssue, nullIfNotFound, RestForge } from './rest-forge';

export type LineComment = Review['comments'][number] & { author: string };

const Permission = z.object({ permission: z.string() });
const ChangedFile = z.object({ filename: z.string(), previous_filename: Text });
const ListedReview = z.object({ id: z.number(), user: Login, state: z.string(), body: Text });

/** The calls in which Gitea follows GitHub. */
export abstract class HubForge extends RestForge {
  protected readonly repo = `/repos/${this.repository}`;

  /** `pull` is the pull request's path. */
  protected abstract lineComments(pull: string, reviewId: number): Promise<LineComment[]>;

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

  async listChangedPaths(number: number): Promise<string[]> {
    const files = await this.http.list(z.array(ChangedFile), `${this.repo}/pulls/${number}/files`);
    return files.flatMap(({ filename, previous_filename }) => [filename, previous_filename]).filter(Boolean);
  }

  async findReview(number: number, reviewer: string): Promise<Review | null> {
    const pull = `${this.repo}/pulls/${number}`;
    const review = (await this.http.list(z.array(ListedReview), `${pull}/reviews`)).findLast(
      ({ user, state }) => user === reviewer && ['CHANGES_REQUESTED', 'REQUEST_CHANGES'].includes(state),
    );
    if (!review) return null;
    // Gitea files anybody's reply under the review that it answers.
    const comments = (await this.lineComments(pull, review.id))
      .filter(({ author }) => author === reviewer)
      .map(({ path, line, body }) => ({ path, line, body }));
    return { id: review.id, body: review.body, comments };
  }

  comment({ number }: Thread, body: string): Promise<Comment> {
    return this.http.send(HubComment, 'POST', `${this.repo}/issues/${number}/comments`, { body });
  }

  listComments({ number }: Thread): Promise<Comment[]> {
    return this.http.list(z.array(HubComment), `${this.repo}/issues/${number}/comments`);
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
}
