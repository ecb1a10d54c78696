import { z } from 'zod';
import {
  type BareIssue,
  type Check,
  combineChecks,
  type Comment,
  type CommentFilter,
  type CommitChecks,
  type CommitStatus,
  ForgeError,
  type ForgeKind,
  isOwnStatus,
  type Issue,
  type IssueSummary,
  type LineComment,
  type NewPullRequest,
  OWN_STATUS,
  type PullRequest,
  type PullRequestText,
  type RequiredCheck,
  type Review,
  type Thread,
  type Webhook,
} from '../../domain/forge/forge';
import { shorten } from '../../domain/common/text';
import type { ForgeAccess } from '../../domain/forge/location';
import type { Forge } from './forge';
import { ForgeHttp } from './http';
import { Webhooks } from './webhooks';

export type LoggedCheck = Check & { logPath?: string };

export interface IssueHistory {
  /** Oldest first. */
  labellings: { label: string; by: string; at: string }[];
  mayBeEditedSince(at: number): boolean;
}

export interface ChecksReader {
  read(commit: string): Promise<LoggedCheck[]>;
  required(base: string, commit: string, reported: Check[]): Promise<RequiredCheck[]>;
}

export const MAX_ISSUES_FOUND = 20;
export const MAX_ISSUE_PAGES = 100;
const MAX_LOGS = 5;
/** GitHub refuses a longer one. */
const MAX_STATUS_DESCRIPTION_LENGTH = 140;

/** The logic that all forges share. Subclasses supply the calls that differ. */
export abstract class RestForge implements Forge {
  readonly kind: ForgeKind;
  readonly repository: string;
  protected readonly apiUrl: string;
  protected readonly http: ForgeHttp;
  protected abstract readonly checks: ChecksReader;

  constructor(access: ForgeAccess, headers?: Record<string, string>) {
    this.kind = access.kind;
    this.repository = access.repository;
    this.apiUrl = access.apiUrl;
    this.http = new ForgeHttp(access, headers);
  }

  abstract verify(): Promise<void>;
  abstract defaultBranch(): Promise<string>;
  abstract mayWrite(user: string): Promise<boolean>;
  abstract listLatelyEnded(): Promise<number[]>;
  abstract listChangedPaths(number: number): Promise<string[]>;
  abstract findReview(number: number, reviewer: string): Promise<Review | null>;
  abstract listLineComments(number: number, isWanted: CommentFilter): Promise<LineComment[]>;
  abstract readPullRequest(number: number): Promise<PullRequest>;
  abstract updatePullRequest(number: number, text: PullRequestText): Promise<PullRequest>;
  abstract mergePullRequest(number: number, commit: string): Promise<string | undefined>;
  abstract close(thread: Thread): Promise<void>;
  abstract comment(thread: Thread, body: string): Promise<Comment>;
  abstract listComments(thread: Thread): Promise<Comment[]>;

  /** The path below which its branches are. */
  protected abstract readonly branches: string;
  /** The same, for its webhooks. */
  protected abstract readonly hooks: string;

  /** Newest first. It may hold those of other branches and of forks. */
  protected abstract pullRequests(branch: string, state: 'open' | 'all'): Promise<PullRequest[]>;
  protected abstract createPullRequest(pullRequest: NewPullRequest): Promise<PullRequest>;
  protected abstract createStatus(status: CommitStatus): Promise<void>;
  /** Null for a pull request. */
  protected abstract issue(number: number): Promise<BareIssue | null>;
  protected abstract openIssues(text: string): Promise<BareIssue[]>;
  /** It may hold issues without the label. */
  protected abstract labelledIssues(label: string | undefined): Promise<BareIssue[]>;
  protected abstract history(issueNumber: number): Promise<IssueHistory | null>;
  protected abstract blockers(issueNumber: number): Promise<Pick<Issue, 'url' | 'state'>[]>;

  async isProtected(branch: string): Promise<boolean> {
    const path = `${this.branches}/${encodeURIComponent(branch)}`;
    const found = await this.http.get(z.object({ protected: z.boolean() }), path).catch(nullIfNotFound);
    return found?.protected ?? false;
  }

  async findPullRequest(branch: string): Promise<PullRequest | null> {
    return (await this.newest(branch, 'open')) ?? (await this.newest(branch, 'all')) ?? null;
  }

  async openPullRequest(pullRequest: NewPullRequest): Promise<PullRequest> {
    // Checked here, because a forge allows a second pull request from the branch if its base differs.
    const existing = await this.newest(pullRequest.branch, 'open');
    if (existing) return existing;
    try {
      return await this.createPullRequest(pullRequest);
    } catch (error) {
      // Somebody else has just opened it, or the call succeeded and only its answer was lost.
      const made = await this.newest(pullRequest.branch, 'open').catch(() => undefined);
      if (!made) throw error;
      return made;
    }
  }

  async readIssue(number: number): Promise<Issue> {
    const issue = await this.findIssue(number);
    if (!issue) {
      throw new ForgeError('not_found', `${this.repository} has no issue #${number} that its token may see.`);
    }
    return { ...issue, comments: await this.listComments({ kind: 'issue', number }) };
  }

  findIssue(number: number): Promise<BareIssue | null> {
    return this.issue(number).catch(nullIfNotFound);
  }

  async listLabelledIssues(label: string): Promise<BareIssue[]> {
    // Every forge reads a comma as the start of another label, and Gitea ignores a label that it does not know.
    const found = await this.labelledIssues(label.includes(',') ? undefined : label);
    const labelled = found.filter(({ labels }) =>
      labels.some((name) => name.toLowerCase() === label.toLowerCase()),
    );
    // An issue that is opened meanwhile shifts the pages.
    const once = new Map(labelled.map((issue) => [issue.number, issue]));
    return [...once.values()].sort((a, b) => a.number - b.number);
  }

  async findLabeller(issueNumber: number, label: string): Promise<{ by: string; at: string } | undefined> {
    const history = await this.history(issueNumber).catch(nullIfNotFound);
    const last = history?.labellings.findLast((each) => each.label.toLowerCase() === label.toLowerCase());
    return last && !history?.mayBeEditedSince(Date.parse(last.at)) ? last : undefined;
  }

  async listOpenBlockers(issueNumber: number): Promise<string[]> {
    const blockers = (await this.blockers(issueNumber).catch(nullIfNotFound)) ?? [];
    return blockers.filter(({ state }) => state === 'open').map(({ url }) => url);
  }

  async searchIssues(text: string): Promise<IssueSummary[]> {
    const [, number] = /^\s*#?(\d{1,9})\s*$/.exec(text) ?? [];
    const numbered = number ? await this.findIssue(Number(number)) : null;
    const found = numbered?.state === 'open' ? [numbered] : await this.openIssues(text.trim());
    return found
      .slice(0, MAX_ISSUES_FOUND)
      .map(({ number, title, url, labels }) => ({ number, title, url, labels }));
  }

  closingReference(issueNumber: number): string {
    return `Closes #${issueNumber}`;
  }

  postStatus(status: CommitStatus): Promise<void> {
    // GitHub also refuses characters of four bytes.
    const text = status.description.replace(/[\u{10000}-\u{10ffff}]/gu, '?');
    return this.createStatus({ ...status, description: shorten(text, MAX_STATUS_DESCRIPTION_LENGTH) });
  }

  saveWebhook(webhook: Webhook, ending: string): Promise<void> {
    return new Webhooks(this.http, this.kind, this.hooks).save(webhook, ending);
  }

  removeWebhook(ending: string): Promise<void> {
    return new Webhooks(this.http, this.kind, this.hooks).remove(ending);
  }

  async readChecks(commit: string): Promise<CommitChecks> {
    const checks: Check[] = [];
    let logs = 0;
    for (const { logPath, ...check } of await this.checksOfCi(commit)) {
      const log =
        check.state === 'failed' && logPath && logs++ < MAX_LOGS && (await this.http.logTail(logPath));
      checks.push(log ? { ...check, log } : check);
    }
    return combineChecks(checks);
  }

  async listCheckNames(commit: string): Promise<string[]> {
    return (await this.checksOfCi(commit)).map(({ name }) => name);
  }

  async listRequiredChecks(base: string, commit: string, reported: Check[]): Promise<RequiredCheck[]> {
    // A rule may name Runtree's status by a pattern, which no check of the CI would ever meet.
    const own: Check = { name: OWN_STATUS, state: 'succeeded', url: null, description: '' };
    return (await this.checks.required(base, commit, [...reported, own])).filter(
      (each) => !isOwnStatus(each),
    );
  }

  private async checksOfCi(commit: string): Promise<LoggedCheck[]> {
    return (await this.checks.read(commit)).filter((check) => !isOwnStatus(check));
  }

  private async newest(branch: string, state: 'open' | 'all'): Promise<PullRequest | undefined> {
    return (await this.pullRequests(branch, state)).find(
      (found) => found.branch === branch && !found.fromFork,
    );
  }
}

export function nullIfNotFound(error: unknown): null {
  if (error instanceof ForgeError && error.fault === 'not_found') return null;
  throw error;
}
