// For each kind of git event: whether it starts work, and what the agent is told.
import { isOwnText, type Issue, type PullRequest } from '../../domain/forge/forge';
import { type Handover, handoverOf, type IssueText, linkTo, type Wording } from '../../domain/forge/issue';
import { MAX_TITLE_LENGTH } from '../../domain/task/task';
import { KB, paragraphs, shorten } from '../../domain/common/text';
import type { Interpretation } from '../../domain/trigger/delivery';
import { startingLabels } from '../../domain/trigger/git';
import {
  type ChangesRequested,
  type ChecksFailed,
  type CommentMade,
  type GitEvent,
  type IssueLabelled,
  type PullRequestChange,
  type Push,
  shortCommit,
} from '../../domain/trigger/git-event';
import { branchMatcher, isAmong } from '../../domain/trigger/git-filters';
import { failedChecksText, type Remark, remarksIn, textOfRemarks } from '../../domain/trigger/git-texts';
import { changedPaths } from '../../integrations/git/changed-paths';
import { listBranches, resolveRef } from '../../integrations/git/remote';
import { findPublished } from '../../store/publications';
import { admittedText } from '../issues/handover';
import { declineUnless, type WatchedRepo } from './git-watched-repo';

const MAX_TEXT_LENGTH = 16 * KB;
/** A forge records an issue's update and the labelling that caused it at slightly different times. */
const LABELLING_WINDOW_MS = 10_000;

export interface RequestedWork {
  /** Identifies the event, whether it comes by webhook or by poll, and however often. */
  key: string;
  title: string;
  text: string;
  /** The text of a review, in its parts. */
  remarks?: Remark[];
  sender: string | null;
  commentId?: number;
  branch?: string;
  commit?: string;
  issue?: IssueText;
  handover?: Handover;
  pullRequest?: PullRequest;
}

export function findWork(repo: WatchedRepo, event: GitEvent, sender: string | null): Promise<RequestedWork> {
  switch (event.event) {
    case 'push':
      return onPush(repo, event, sender);
    case 'pull_request':
      return onPullRequest(repo, event, sender);
    case 'issue_labelled':
      return onLabel(repo, event);
    case 'comment':
      return onComment(repo, event, sender);
    case 'changes_requested':
      return onReview(repo, event, sender);
    case 'checks_failed':
      return onFailedChecks(repo, event);
  }
}

export function interpretationOf(
  { project }: WatchedRepo,
  event: GitEvent['event'],
  work: RequestedWork,
): Interpretation {
  const { sender, issue, pullRequest: pull, branch = pull?.branch, commit = pull?.commit } = work;
  const title = shorten(work.title.replace(/\p{Cc}+/gu, ' ').trim(), MAX_TITLE_LENGTH);
  const url = (issue ?? pull)?.url;
  return {
    key: `${project.id}:${work.key}`,
    projectId: project.id,
    title,
    // A fork's branch is not in this repository, though its commits are.
    ref: pull?.fromFork ? commit : branch,
    issue: issue && linkTo(issue),
    handover: work.handover,
    context: { event, by: sender ?? undefined, url, branch, commit, commentId: work.commentId },
    payload: {
      event,
      title,
      text: shorten(work.text, MAX_TEXT_LENGTH),
      sender,
      url: url ?? null,
      branch: branch ?? null,
      commit: commit ?? null,
      issue: issue ?? null,
      pullRequest: pull ?? null,
    },
  };
}

/** The sender is not checked: only a person or a deploy key with write access can push. */
async function onPush(
  repo: WatchedRepo,
  { branch, before, commit }: Push,
  sender: string | null,
): Promise<RequestedWork> {
  declineUnless((await repo.watchedBranches())(branch), `The trigger does not watch the branch ${branch}.`);
  declineUnless((await ownBranchAt(repo, commit)) !== branch, "The push is Runtree's own.");
  await repo.requirePath(async () => {
    const remote = await repo.remote();
    const from = before ?? (await resolveRef(remote, repo.project.baseBranch)).commit;
    return changedPaths(remote, from, commit);
  });
  return {
    key: `push:${branch}:${before ?? ''}:${commit}`,
    title: `Push of ${shortCommit(commit)} to ${branch}`,
    text: `${commit} was pushed to ${branch}, which ${before ? `was at ${before}` : 'is new'}.`,
    sender,
    branch,
    commit,
  };
}

async function onPullRequest(
  repo: WatchedRepo,
  { action, number, commit }: PullRequestChange,
  sender: string | null,
): Promise<RequestedWork> {
  declineUnless(action !== 'labelled' || repo.trigger.labels.length > 0, 'The trigger goes by no label.');
  const pull = await watchedPullRequest(repo, number, sender);
  declineUnless(
    action !== 'pushed' || (await ownBranchAt(repo, commit)) !== pull.branch,
    "The push is Runtree's own.",
  );
  const heading = `Pull request #${number}, from ${pull.branch} into ${pull.base}: ${pull.title}`;
  return {
    key: `pull_request:${number}:${commit}`,
    title: pull.title,
    text: paragraphs(heading, pull.body),
    sender,
    commit,
    pullRequest: pull,
  };
}

async function onLabel(
  repo: WatchedRepo,
  { number, at, added, wording }: IssueLabelled,
): Promise<RequestedWork> {
  const forge = await repo.forge();
  const wanted = startingLabels(repo.trigger);
  const since = new Date(Date.parse(at) - LABELLING_WINDOW_MS);
  const labellings = added ?? (await forge.listLabellings?.(number, since.toISOString())) ?? [];
  // Later labellings are left to their own events, which carry the issue's text as it was then.
  const labelling = labellings.find(
    (one) => isAmong(wanted, one.label) && Date.parse(one.at ?? at) <= Date.parse(at) + LABELLING_WINDOW_MS,
  );
  declineUnless(labelling, `No label ${wanted.join(' or ')} was added.`);
  await repo.requireWriter(labelling.by);

  const issue = await forge.readIssue(number);
  declineUnless(issue.state === 'open', 'The issue is closed.');
  declineUnless(isAmong(issue.labels, labelling.label), `The label ${labelling.label} was removed again.`);
  return {
    key: `issue_labelled:${number}:${labelling.id}`,
    sender: labelling.by,
    ...(await handOver(repo, issue, { at: labelling.at ?? at, wording })),
  };
}

async function handOver(
  repo: WatchedRepo,
  current: Issue,
  { at = new Date().toISOString(), wording = current }: { at?: string; wording?: Wording },
): Promise<Pick<RequestedWork, 'title' | 'text' | 'issue' | 'handover'>> {
  const handover = handoverOf(wording, at);
  const issue = await admittedText(await repo.forge(), current, handover);
  return { title: issue.title, text: paragraphs(issue.title, issue.body), issue, handover };
}

/** Anyone with read access can open a pull request from an existing branch, and edit its text later. */
async function withoutUntrustedText(repo: WatchedRepo, pull: PullRequest): Promise<PullRequest> {
  // GitHub does not list an app as a collaborator, although an administrator has installed it.
  if (pull.author.endsWith('[bot]') || (await (await repo.forge()).mayWrite(pull.author))) return pull;
  const body = `Its title and description are withheld, since ${pull.author} has no write access.`;
  return { ...pull, title: `Pull request #${pull.number}`, body };
}

async function onComment(
  repo: WatchedRepo,
  comment: CommentMade,
  sender: string | null,
): Promise<RequestedWork> {
  const instruction = await repo.requireCommand(comment, sender);
  const { kind, number } = comment.thread;
  const command = { key: `comment:${comment.id}`, sender, commentId: comment.id };
  if (kind === 'issue') {
    const issue = await (await repo.forge()).readIssue(number);
    repo.requireLabel(issue.labels);
    const found = await handOver(repo, issue, comment);
    return { ...command, ...found, text: instruction || found.text };
  }
  const pull = await withoutUntrustedText(repo, await repo.requireOpenPullRequest(number));
  repo.requireLabel(pull.labels);
  const text = instruction || paragraphs(pull.title, pull.body);
  return { ...command, title: pull.title, text, pullRequest: pull };
}

async function onReview(
  repo: WatchedRepo,
  { number }: ChangesRequested,
  sender: string | null,
): Promise<RequestedWork> {
  return reviewOf(repo, await watchedPullRequest(repo, number, sender), sender);
}

export async function reviewOf(
  repo: WatchedRepo,
  pull: PullRequest,
  sender: string | null,
): Promise<RequestedWork> {
  const review = sender && (await (await repo.forge()).findReview(pull.number, sender));
  declineUnless(review, 'The review does not say what to change.');
  const remarks = remarksIn(sender, review);
  return {
    key: `review:${review.id}`,
    title: pull.title,
    text: textOfRemarks(remarks),
    remarks,
    sender,
    pullRequest: pull,
  };
}

/** Only the head of a branch counts, which rules out old commits and commits of forks. */
async function onFailedChecks(repo: WatchedRepo, { commit }: ChecksFailed): Promise<RequestedWork> {
  const watches = await repo.watchedBranches();
  const own = await ownBranchAt(repo, commit);
  const heads = await listBranches(await repo.remote());
  const branch = [...heads.keys()].find(
    (name) => heads.get(name) === commit && watches(name) && name !== own,
  );
  declineUnless(branch, `${shortCommit(commit)} is not the head of a branch that the trigger watches.`);
  return failedChecksOf(repo, branch, commit);
}

/** The key is the commit, so that several failed checks start one run. */
export async function failedChecksOf(
  repo: WatchedRepo,
  branch: string,
  commit: string,
): Promise<RequestedWork> {
  const { state, checks } = await (await repo.forge()).readChecks(commit);
  declineUnless(state === 'failed', 'The check has been run again since.');
  return {
    key: `checks_failed:${commit}`,
    title: `Failed checks of ${shortCommit(commit)} on ${branch}`,
    text: failedChecksText(checks),
    sender: null,
    branch,
    commit,
  };
}

async function watchedPullRequest(
  repo: WatchedRepo,
  number: number,
  sender: string | null,
): Promise<PullRequest> {
  const pull = await repo.requireOpenPullRequest(number);
  declineUnless(!isOwnText(pull.body), "The pull request is Runtree's own.");
  declineUnless(
    branchMatcher(repo.trigger.branches)(pull.base),
    `The trigger does not watch the branch ${pull.base}.`,
  );
  repo.requireLabel(pull.labels);
  await repo.requireWriter(sender);
  await repo.requirePath(async () => (await repo.forge()).listChangedPaths(number));
  return withoutUntrustedText(repo, pull);
}

/** The branch to which Runtree pushed this commit. On any other branch, a person has merged it. */
async function ownBranchAt(
  { services, trigger, project }: WatchedRepo,
  commit: string,
): Promise<string | undefined> {
  return (await findPublished(services.db, trigger, project.id, { commit }))?.branch;
}
