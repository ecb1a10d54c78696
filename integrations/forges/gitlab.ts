import { z } from 'zod';
import {
  type BareIssue,
  type Comment,
  type CommentFilter,
  type CommitStatus,
  isOwnText,
  type LineComment,
  type NewPullRequest,
  OWN_STATUS,
  type PullRequest,
  type PullRequestText,
  type Review,
  type Thread,
} from '../../domain/forge/forge';
import { quoteOf } from '../../domain/review/comment';
import { GitLabChecks } from './gitlab-checks';
import { mergeOnGitLab } from './gitlab-merge';
import {
  Diff,
  EDITED,
  File,
  GitLabIssue,
  LabelEvent,
  Link,
  Member,
  MergeRequest,
  Note,
  Pipeline,
  type Position,
} from './gitlab-shapes';
import { Text } from './hub-shapes';
import {
  type IssueHistory,
  MAX_ISSUE_PAGES,
  MAX_ISSUES_FOUND,
  nullIfNotFound,
  RestForge,
} from './rest-forge';

const DEVELOPER = 30;
const MANY_NOTES = 500;

/** gitlab.com, and self-managed GitLab. */
export class GitLab extends RestForge {
  private readonly project = `/projects/${encodeURIComponent(this.repository)}`;
  protected readonly branches = `${this.project}/repository/branches`;
  protected readonly hooks = `${this.project}/hooks`;
  protected readonly checks = new GitLabChecks(this.http, this.project);

  async verify(): Promise<void> {
    await this.http.get(z.object({ path_with_namespace: z.string() }), this.project);
  }

  async defaultBranch(): Promise<string> {
    return (await this.http.get(z.object({ default_branch: Text }), this.project)).default_branch;
  }

  async mayWrite(user: string): Promise<boolean> {
    const members = await this.http.list(z.array(Member), `${this.project}/members/all`, { query: user });
    return members.some(({ username, access_level }) => username === user && access_level >= DEVELOPER);
  }

  async listLatelyEnded(): Promise<number[]> {
    const query = { state: 'merged', order_by: 'updated_at', sort: 'desc' };
    const merged = await this.http.get(
      z.array(z.object({ iid: z.int() })),
      `${this.project}/merge_requests`,
      query,
    );
    return merged.map(({ iid }) => iid);
  }

  async listChangedPaths(number: number): Promise<string[]> {
    const diffs = await this.http.list(z.array(Diff), `${this.project}/merge_requests/${number}/diffs`, {
      per_page: 30,
    });
    return [...new Set(diffs.flatMap(({ new_path, old_path }) => [new_path, old_path]))];
  }

  /** GitLab has no review object, so a review is the reviewer's unresolved comments. */
  async findReview(number: number, reviewer: string): Promise<Review | null> {
    const notes = (await this.notes({ kind: 'pull_request', number })).filter(
      ({ author, resolved, body }) => author === reviewer && !resolved && !isOwnText(body),
    );
    const last = notes.at(-1);
    if (!last) return null;
    return {
      id: last.id,
      body: notes.flatMap(({ position, body }) => (position ? [] : body)).join('\n\n'),
      comments: notes.flatMap(({ position, body }) =>
        position ? { path: position.new_path, line: position.new_line ?? null, body } : [],
      ),
    };
  }

  async listLineComments(number: number, isWanted: CommentFilter): Promise<LineComment[]> {
    const comments: LineComment[] = [];
    for (const { id, author, body, position, resolved } of await this.notes({
      kind: 'pull_request',
      number,
    })) {
      if (!position || resolved || !isWanted({ author, body })) continue;
      comments.push({ id, author, body, ...(await this.linesAt(position)), asksForChanges: false });
    }
    return comments;
  }

  readPullRequest(number: number): Promise<PullRequest> {
    return this.http.get(MergeRequest, `${this.project}/merge_requests/${number}`);
  }

  async updatePullRequest(number: number, text: PullRequestText): Promise<PullRequest> {
    const { draft } = await this.readPullRequest(number);
    const path = `${this.project}/merge_requests/${number}`;
    return this.http.send(MergeRequest, 'PUT', path, toRequestText(text, draft));
  }

  mergePullRequest(number: number, commit: string): Promise<string | undefined> {
    return mergeOnGitLab(this.http, this.project, number, commit);
  }

  async close(thread: Thread): Promise<void> {
    await this.http.send(z.object({}), 'PUT', this.pathOf(thread), { state_event: 'close' });
  }

  async comment(thread: Thread, body: string): Promise<Comment> {
    return toComment(
      await this.http.send(Note, 'POST', this.notesOf(thread), { body: escapeQuickActions(body) }),
    );
  }

  async listComments(thread: Thread): Promise<Comment[]> {
    return (await this.notes(thread)).map(toComment);
  }

  protected pullRequests(branch: string, state: 'open' | 'all'): Promise<PullRequest[]> {
    const query = { source_branch: branch, state: state === 'open' ? 'opened' : state };
    return this.http.list(z.array(MergeRequest), `${this.project}/merge_requests`, query);
  }

  protected createPullRequest({ branch, base, draft, ...text }: NewPullRequest): Promise<PullRequest> {
    const request = { ...toRequestText(text, draft), source_branch: branch, target_branch: base };
    return this.http.send(MergeRequest, 'POST', `${this.project}/merge_requests`, request);
  }

  /** It joins the commit's latest pipeline. A green one of its own could take the place of a red one in the merge request. */
  protected async createStatus({ commit, branch, passed, description, url }: CommitStatus): Promise<void> {
    const pipelines = await this.http.get(z.array(Pipeline), `${this.project}/pipelines`, { sha: commit });
    const latest = pipelines.find(({ ref }) => ref === branch || ref.startsWith('refs/merge-requests/'));
    await this.http.send(z.object({}), 'POST', `${this.project}/statuses/${commit}`, {
      ...{ name: OWN_STATUS, state: passed ? 'success' : 'failed', description, target_url: url },
      ...{ ref: latest?.ref ?? branch, pipeline_id: latest?.id },
    });
  }

  protected issue(number: number): Promise<BareIssue> {
    return this.http.get(GitLabIssue, `${this.project}/issues/${number}`);
  }

  protected labelledIssues(labels: string | undefined): Promise<BareIssue[]> {
    return this.http.list(
      z.array(GitLabIssue),
      `${this.project}/issues`,
      { state: 'opened', labels },
      MAX_ISSUE_PAGES,
    );
  }

  protected async history(number: number): Promise<IssueHistory> {
    const issue = this.pathOf({ kind: 'issue', number });
    const events = await this.http.list(z.array(LabelEvent), `${issue}/resource_label_events`);
    const notes = await this.http.list(z.array(Note), `${issue}/notes`, {
      order_by: 'updated_at',
      sort: 'desc',
    });
    const edit = notes.find(({ system, body }) => system && EDITED.test(body));
    // A flood of comments may hide an edit behind it.
    const unchangedSince = (edit ?? notes.at(MANY_NOTES))?.updated_at;
    return {
      labellings: events.flatMap(({ action, label, user, created_at }) =>
        action === 'add' && label ? { label: label.name, by: user, at: created_at } : [],
      ),
      mayBeEditedSince: (at) => unchangedSince !== undefined && Date.parse(unchangedSince) >= at,
    };
  }

  protected async blockers(number: number): Promise<Pick<BareIssue, 'url' | 'state'>[]> {
    const links = await this.http.list(z.array(Link), `${this.project}/issues/${number}/links`);
    return links
      .filter(({ link_type }) => link_type === 'is_blocked_by')
      .map(({ web_url, state }) => ({ url: web_url, state: state === 'closed' ? 'closed' : 'open' }));
  }

  protected openIssues(text: string): Promise<BareIssue[]> {
    const query = { state: 'opened', search: text || undefined, per_page: MAX_ISSUES_FOUND };
    return this.http.get(z.array(GitLabIssue), `${this.project}/issues`, query);
  }

  private async notes(thread: Thread): Promise<Note[]> {
    const query = { order_by: 'created_at', sort: 'asc' };
    const notes = await this.http.list(z.array(Note), this.notesOf(thread), query);
    // An internal note must not reach an agent whose summary is published.
    return notes.filter(({ system, internal }) => !system && !internal);
  }

  /** A note has no text of its lines, so the file is read. */
  private async linesAt(position: Position): Promise<Pick<LineComment, 'path' | 'lines' | 'quote'>> {
    const side = position.new_line ? 'new' : 'old';
    const endLine = position[`${side}_line`];
    if (!endLine) return { path: position.new_path, lines: null, quote: '' };

    const line = Math.min(position.line_range?.start?.[`${side}_line`] ?? endLine, endLine);
    const path = position[`${side}_path`];
    const ref = side === 'new' ? position.head_sha : position.base_sha;
    const file = await this.http
      .get(File, `${this.project}/repository/files/${encodeURIComponent(path)}`, { ref })
      .catch(nullIfNotFound);
    const text = file?.toString().split(/\r?\n/, endLine) ?? [];
    return { path, lines: { line, endLine, side }, quote: quoteOf(text.slice(line - 1)) };
  }

  private notesOf(thread: Thread): string {
    return `${this.pathOf(thread)}/notes`;
  }

  private pathOf({ kind, number }: Thread): string {
    return `${this.project}/${kind === 'issue' ? 'issues' : 'merge_requests'}/${number}`;
  }
}

function toRequestText({ title, body }: PullRequestText, draft: boolean): object {
  return {
    title: draft ? `Draft: ${title}` : title,
    description: escapeQuickActions(escapeClosingWords(body)),
  };
}

const CODE = /^(`{3,})[^]*?^\1$|`[^`\n]+`/gm;
const CLOSING_WORD = /(clos|fix|resolv|implement)(?=\w*:? +(issues? +)?\S*[#/-]\d)/gi;

/** GitLab also acts on `Fixes #7` in code, where agents are quoted. An invisible word joiner keeps it from matching. */
function escapeClosingWords(markdown: string): string {
  return markdown.replace(CODE, (code) => code.replace(CLOSING_WORD, '$1\u2060'));
}

/** GitLab would carry out a line such as `/merge` in an agent's text, with the token's rights. */
function escapeQuickActions(markdown: string): string {
  return markdown.replaceAll('\r', '').replace(/^(?=\/\w+(\s|$))/gm, '\\');
}

function toComment({ id, author, body, updated_at }: Note): Comment {
  return { id, author, body, changedAt: updated_at };
}
