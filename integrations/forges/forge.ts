import type {
  BareIssue,
  Check,
  Comment,
  CommentFilter,
  CommitChecks,
  CommitStatus,
  ForgeKind,
  Issue,
  IssueSummary,
  Labelling,
  LineComment,
  NewPullRequest,
  PullRequest,
  PullRequestText,
  RequiredCheck,
  Review,
  Thread,
  Webhook,
} from '../../domain/forge/forge';

/** One repository on a forge. Whatever goes wrong there is thrown as a `ForgeError`. */
export interface Forge {
  readonly kind: ForgeKind;
  /** Such as `acme/shop`. */
  readonly repository: string;

  /** Throws unless the token reaches the repository. */
  verify(): Promise<void>;
  defaultBranch(): Promise<string>;
  /** Whether the branch has any rules, also ones that the token's account may bypass. */
  isProtected(branch: string): Promise<boolean>;
  /** Whether this account may push to the repository. */
  mayWrite(user: string): Promise<boolean>;

  /** The branch's open pull request, or else its latest. One from a fork's branch of that name does not count. */
  findPullRequest(branch: string): Promise<PullRequest | null>;
  readPullRequest(number: number): Promise<PullRequest>;
  /** The numbers of the few pull requests that were merged last. Closed ones may be among them. */
  listLatelyEnded(): Promise<number[]>;
  /** If the branch already has an open pull request, returns that one unchanged. */
  openPullRequest(pullRequest: NewPullRequest): Promise<PullRequest>;
  /** A draft stays a draft. */
  updatePullRequest(number: number, text: PullRequestText): Promise<PullRequest>;
  /**
   * Merges it only if `commit` is its head and the forge's rules are met, by an allowed method that keeps as much of
   * its commits as it can. Returns what holds it back, if anything. After a temporary fault, it may have been merged.
   */
  mergePullRequest(number: number, commit: string): Promise<string | undefined>;
  /** A renamed file counts under both names. */
  listChangedPaths(pullRequestNumber: number): Promise<string[]>;
  /** The latest review in which this account asks for changes. */
  findReview(pullRequestNumber: number, reviewer: string): Promise<Review | null>;
  /** Oldest first. Without drafts, and without resolved ones where the forge tells them. */
  listLineComments(pullRequestNumber: number, isWanted: CommentFilter): Promise<LineComment[]>;

  /** After a temporary fault, the comment may or may not have been made. */
  comment(thread: Thread, body: string): Promise<Comment>;
  /** Oldest first. */
  listComments(thread: Thread): Promise<Comment[]>;
  close(thread: Thread): Promise<void>;

  /** Throws `not_found` for the number of a pull request. */
  readIssue(number: number): Promise<Issue>;
  /** Null if there is none, and for the number of a pull request. */
  findIssue(number: number): Promise<BareIssue | null>;
  /** The open issues with that label, in any case. Oldest first. */
  listLabelledIssues(label: string): Promise<BareIssue[]>;
  /** Who added that label last, and when. Undefined if the issue's title or description may have changed since. */
  findLabeller(issueNumber: number, label: string): Promise<{ by: string; at: string } | undefined>;
  /** The addresses of what the forge says must be closed first, and is open. None on a plan or version without dependencies. */
  listOpenBlockers(issueNumber: number): Promise<string[]>;
  /** The first few open issues that match a text, `12` or `#12`. For no text, the newest. */
  searchIssues(text: string): Promise<IssueSummary[]>;
  /** For a forge whose webhooks do not say which label was added: those added from a time on, and still there. */
  listLabellings?(issueNumber: number, since: string): Promise<Labelling[]>;
  /** In a pull request's body, closes the issue on merging. */
  closingReference(issueNumber: number): string;

  /** Sets Runtree's own status on a commit. It is no part of the forge's CI, so the calls below leave it out. */
  postStatus(status: CommitStatus): Promise<void>;

  /** Leaves the repository with one webhook whose address has that `ending`, which is this one. */
  saveWebhook(webhook: Webhook, ending: string): Promise<void>;
  removeWebhook(ending: string): Promise<void>;

  /** Includes the logs of failed checks. */
  readChecks(commit: string): Promise<CommitChecks>;
  listCheckNames(commit: string): Promise<string[]>;
  /** What the rules of the branch `base` ask of a commit that has the `reported` checks. */
  listRequiredChecks(base: string, commit: string, reported: Check[]): Promise<RequiredCheck[]>;
}
