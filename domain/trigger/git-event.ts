// What a forge's webhook or a poll has reported. It holds little: the rest is asked of the project's own forge.
// An issue's wording is kept, since its author may have changed it by the time that the forge is asked.
import type { ForgeKind, Labelling, Thread } from '../forge/forge';
import type { Wording } from '../forge/issue';

export interface Push {
  event: 'push';
  branch: string;
  /** Null for a new branch. */
  before: string | null;
  commit: string;
}

export interface PullRequestChange {
  event: 'pull_request';
  action: 'opened' | 'pushed' | 'ready' | 'labelled';
  number: number;
  commit: string;
}

export interface IssueLabelled {
  event: 'issue_labelled';
  number: number;
  at: string;
  /** Null where the forge says only that the labels have changed. */
  added: Labelling[] | null;
  wording?: Wording;
}

export interface CommentMade {
  event: 'comment';
  thread: Thread;
  id: number;
  body: string;
  at?: string;
  /** Of the issue that it is on. */
  wording?: Wording;
}

export interface ChangesRequested {
  event: 'changes_requested';
  number: number;
}

/** A review that asks for no changes, which may be no more than one comment on a line. */
export interface LinesCommented {
  event: 'lines_commented';
  number: number;
}

export interface ChecksFailed {
  event: 'checks_failed';
  commit: string;
  /** Where they ran for a pull request. `commit` may then be a trial merge, and its head is meant. */
  pullRequestNumber?: number;
}

/** What a trigger can wait for. */
export type GitEvent =
  Push | PullRequestChange | IssueLabelled | CommentMade | ChangesRequested | ChecksFailed;

/** What counts on Runtree's own pull requests. */
export type FollowUpEvent = GitEvent | LinesCommented;

/** Something that starts no work, in words. */
export interface Ignored {
  event: 'ignored';
  what: string;
  /** The pull request that it is about, which may have been merged or closed. */
  number?: number;
}

export type GitReport = (FollowUpEvent | Ignored) & {
  source: { forge: ForgeKind; repository: string } | { polledProjectId: string };
  /** The forge's account that did it. */
  sender: string | null;
};

/** The pull request whose state may have changed. */
export function changedPullRequest(report: GitReport): number | undefined {
  return report.event === 'pull_request' || report.event === 'ignored' ? report.number : undefined;
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 7);
}

/** The issue, pull request, branch or commit that it is about. */
export function subjectOf(report: GitReport): string {
  return JSON.stringify([report.source, placeOf(report)]);
}

function placeOf(report: GitReport): unknown {
  switch (report.event) {
    case 'push':
      return ['branch', report.branch];
    case 'pull_request':
    case 'changes_requested':
    case 'lines_commented':
      return ['pull_request', report.number];
    case 'issue_labelled':
      return ['issue', report.number];
    case 'comment':
      return [report.thread.kind, report.thread.number];
    case 'checks_failed':
      return ['commit', report.commit];
    case 'ignored':
      return null;
  }
}

export function summarise(report: GitReport): string {
  const by = report.sender ? ` by ${report.sender}` : '';
  const where =
    'repository' in report.source && report.source.repository ? ` in ${report.source.repository}` : '';
  return whatHappened(report) + by + where;
}

function whatHappened(report: GitReport): string {
  switch (report.event) {
    case 'push':
      return `Push of ${shortCommit(report.commit)} to ${report.branch}`;
    case 'pull_request':
      return `Pull request #${report.number} ${report.action === 'ready' ? 'made ready' : report.action}`;
    case 'issue_labelled':
      return report.added
        ? `Issue #${report.number} labelled ${report.added.map(({ label }) => label).join(', ')}`
        : `Labels of issue #${report.number} changed`;
    case 'comment':
      return `Comment on #${report.thread.number}`;
    case 'changes_requested':
      return `Changes to #${report.number} requested`;
    case 'lines_commented':
      return `Review of #${report.number}`;
    case 'checks_failed':
      return `Failure of ${shortCommit(report.commit)} reported`;
    case 'ignored':
      return report.what;
  }
}
