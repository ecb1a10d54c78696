// When each event starts the trigger's task or workflow, and with what.
import { isOwnText, type Issue, type PullRequest } from '../../domain/forge/forge';
import { type Handover, handoverOf, type IssueText, linkTo, type Wording } from '../../domain/forge/issue';
import { MAX_TITLE_LENGTH } from '../../domain/task/task';
import { KB, shorten } from '../../domain/common/text';
import type { Occasion } from '../../domain/trigger/delivery';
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
import { failedChecksText, paragraphs, reviewText } from '../../domain/trigger/git-texts';
import { changedPaths } from '../../integrations/git/changed-paths';
import { listBranches, resolveRef } from '../../integrations/git/remote';
import { admittedText } from '../issues/handover';
import { findPublished } from '../successors/revise';
import { declineUnless, type Scene } from './git-scene';

const MAX_TEXT_LENGTH = 16 * KB;
/** An issue's time of change and its timeline's entry are written a moment apart. */
const LABELLING_WINDOW_MS = 10_000;

/** An event that is to start work. */
export interface Finding {
  /** The same however often, and by whichever way, the event is delivered. */
  key: string;
  title: string;
  text: string;
  sender: string | null;
  branch?: string;
  commit?: string;
  issue?: IssueText;
  handover?: Handover;
  pullRequest?: PullRequest;
}

export function findWork(scene: Scene, event: GitEvent, sender: string | null): Promise<Finding> {
  switch (event.event) {
    case 'push':
      return onPush(scene, event, sender);
    case 'pull_request':
      return onPullRequest(scene, event, sender);
    case 'issue_labelled':
      return onLabel(scene, event);
    case 'comment':
      return onComment(scene, event, sender);
    case 'changes_requested':
      return onReview(scene, event, sender);
    case 'checks_failed':
      return onFailedChecks(scene, event);
  }
}

export function occasionOf({ project }: Scene, event: GitEvent['event'], finding: Finding): Occasion {
  const { sender, issue, pullRequest: pull, branch = pull?.branch, commit = pull?.commit } = finding;
  const title = shorten(finding.title.replace(/\p{Cc}+/gu, ' ').trim(), MAX_TITLE_LENGTH);
  const url = (issue ?? pull)?.url;
  return {
    key: `${project.id}:${finding.key}`,
    projectId: project.id,
    title,
    // A fork's branch is not in this repository, though its commits are.
    ref: pull?.fromFork ? commit : branch,
    issue: issue && linkTo(issue),
    handover: finding.handover,
    context: { event, by: sender ?? undefined, url, branch, commit },
    payload: {
      event,
      title,
      text: shorten(finding.text, MAX_TEXT_LENGTH),
      sender,
      url: url ?? null,
      branch: branch ?? null,
      commit: commit ?? null,
      issue: issue ?? null,
      pullRequest: pull ?? null,
    },
  };
}

/** Whoever has pushed has write access, be it a person or a deploy key. */
async function onPush(
  scene: Scene,
  { branch, before, commit }: Push,
  sender: string | null,
): Promise<Finding> {
  declineUnless((await scene.watchedBranches())(branch), `The trigger does not watch the branch ${branch}.`);
  declineUnless((await ownBranchAt(scene, commit)) !== branch, "The push is Runtree's own.");
  await scene.requirePath(async () => {
    const remote = await scene.remote();
    const from = before ?? (await resolveRef(remote, scene.project.baseBranch)).commit;
    return changedPaths(remote, from, commit);
  });
  return {
    key: `push:${branch}:${before ?? ''}:${commit}`,
    title: `Push of ${shortCommit(commit)} to ${branch}`,
    text: `${commit} was pushed to ${branch}, which ${before ? `was at ${before}` : 'is new'}.`,
    ...{ sender, branch, commit },
  };
}

async function onPullRequest(
  scene: Scene,
  { action, number, commit }: PullRequestChange,
  sender: string | null,
): Promise<Finding> {
  declineUnless(action !== 'labelled' || scene.trigger.labels.length > 0, 'The trigger goes by no label.');
  const pull = await watchedPullRequest(scene, number, sender);
  declineUnless(
    action !== 'pushed' || (await ownBranchAt(scene, commit)) !== pull.branch,
    "The push is Runtree's own.",
  );
  return {
    key: `pull_request:${number}:${commit}`,
    title: pull.title,
    text: paragraphs(
      `Pull request #${number}, from ${pull.branch} into ${pull.base}: ${pull.title}`,
      pull.body,
    ),
    ...{ sender, commit, pullRequest: pull },
  };
}

async function onLabel(scene: Scene, { number, at, added, wording }: IssueLabelled): Promise<Finding> {
  const forge = await scene.forge();
  const wanted = startingLabels(scene.trigger);
  const since = new Date(Date.parse(at) - LABELLING_WINDOW_MS);
  const labellings = added ?? (await forge.listLabellings?.(number, since.toISOString())) ?? [];
  // A later labelling has an event of its own, with the wording of its time.
  const labelling = labellings.find(
    (one) => isAmong(wanted, one.label) && Date.parse(one.at ?? at) <= Date.parse(at) + LABELLING_WINDOW_MS,
  );
  declineUnless(labelling, `No label ${wanted.join(' or ')} was added.`);
  await scene.requireWriter(labelling.by);

  const issue = await forge.readIssue(number);
  declineUnless(issue.state === 'open', 'The issue is closed.');
  declineUnless(isAmong(issue.labels, labelling.label), `The label ${labelling.label} was removed again.`);
  return {
    key: `issue_labelled:${number}:${labelling.id}`,
    sender: labelling.by,
    ...(await handOver(scene, issue, { at: labelling.at ?? at, wording })),
  };
}

async function handOver(
  scene: Scene,
  current: Issue,
  { at = new Date().toISOString(), wording = current }: { at?: string; wording?: Wording },
): Promise<Pick<Finding, 'title' | 'text' | 'issue' | 'handover'>> {
  const handover = handoverOf(wording, at);
  const issue = await admittedText(await scene.forge(), current, handover);
  return { title: issue.title, text: paragraphs(issue.title, issue.body), issue, handover };
}

/** Whoever may read a repository can open a pull request from one of its branches, and reword it at any time. */
async function withoutStrangersText(scene: Scene, pull: PullRequest): Promise<PullRequest> {
  // On GitHub an app counts as no collaborator, though an administrator has let it in.
  if (pull.author.endsWith('[bot]') || (await (await scene.forge()).mayWrite(pull.author))) return pull;
  const body = `Its title and description are withheld, since ${pull.author} has no write access.`;
  return { ...pull, title: `Pull request #${pull.number}`, body };
}

async function onComment(scene: Scene, comment: CommentMade, sender: string | null): Promise<Finding> {
  const instruction = await scene.requireCommand(comment, sender);
  const { kind, number } = comment.thread;
  const command = { key: `comment:${comment.id}`, sender };
  if (kind === 'issue') {
    const issue = await (await scene.forge()).readIssue(number);
    scene.requireLabel(issue.labels);
    const found = await handOver(scene, issue, comment);
    return { ...command, ...found, text: instruction || found.text };
  }
  const pull = await withoutStrangersText(scene, await scene.requireOpenPullRequest(number));
  scene.requireLabel(pull.labels);
  const text = instruction || paragraphs(pull.title, pull.body);
  return { ...command, title: pull.title, text, pullRequest: pull };
}

async function onReview(scene: Scene, { number }: ChangesRequested, sender: string | null): Promise<Finding> {
  return reviewOf(scene, await watchedPullRequest(scene, number, sender), sender);
}

export async function reviewOf(scene: Scene, pull: PullRequest, sender: string | null): Promise<Finding> {
  const review = sender && (await (await scene.forge()).findReview(pull.number, sender));
  declineUnless(review, 'The review does not say what to change.');
  return {
    key: `review:${review.id}`,
    title: pull.title,
    text: reviewText(sender, review),
    sender,
    pullRequest: pull,
  };
}

/** Only the head of a branch counts. That is recent, and no stranger's fork. */
async function onFailedChecks(scene: Scene, { commit }: ChecksFailed): Promise<Finding> {
  const [watches, own] = [await scene.watchedBranches(), await ownBranchAt(scene, commit)];
  const [branch] =
    [...(await listBranches(await scene.remote()))].find(
      ([name, head]) => head === commit && watches(name) && name !== own,
    ) ?? [];
  declineUnless(branch, `${shortCommit(commit)} is not the head of a branch that the trigger watches.`);
  return failedChecksOf(scene, branch, commit);
}

/** However many of its checks fail, a commit is worked on once. */
export async function failedChecksOf(scene: Scene, branch: string, commit: string): Promise<Finding> {
  const { state, checks } = await (await scene.forge()).readChecks(commit);
  declineUnless(state === 'failed', 'The check has been run again since.');
  return {
    key: `checks_failed:${commit}`,
    title: `Failed checks of ${shortCommit(commit)} on ${branch}`,
    text: failedChecksText(checks),
    ...{ sender: null, branch, commit },
  };
}

async function watchedPullRequest(scene: Scene, number: number, sender: string | null): Promise<PullRequest> {
  const pull = await scene.requireOpenPullRequest(number);
  declineUnless(!isOwnText(pull.body), "The pull request is Runtree's own.");
  declineUnless(
    branchMatcher(scene.trigger.branches)(pull.base),
    `The trigger does not watch the branch ${pull.base}.`,
  );
  scene.requireLabel(pull.labels);
  await scene.requireWriter(sender);
  await scene.requirePath(async () => (await scene.forge()).listChangedPaths(number));
  return withoutStrangersText(scene, pull);
}

/** Where Runtree has pushed this commit. Once a person merges it, it is theirs on the other branch. */
async function ownBranchAt(
  { services, trigger, project }: Scene,
  commit: string,
): Promise<string | undefined> {
  return (await findPublished(services.db, trigger, project.id, { commit }))?.branch;
}
