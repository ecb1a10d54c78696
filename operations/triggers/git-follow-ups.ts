// A review, a command or a failed check on one of Runtree's pull requests sends its run back to work.
import { marker } from '../../domain/publishing/description';
import { conflict, Refusal } from '../../domain/common/refusal';
import { paragraphs } from '../../domain/common/text';
import { isOwnText, type LineComment, type PullRequest } from '../../domain/forge/forge';
import type { Run } from '../../domain/run/run';
import { NotYet, type Declined, type Interpretation } from '../../domain/trigger/delivery';
import type { FollowUpEvent } from '../../domain/trigger/git-event';
import { instructionIn } from '../../domain/trigger/git-filters';
import { lineCommentText, type Remark, textOfRemarks } from '../../domain/trigger/git-texts';
import { readProject } from '../../store/projects';
import { findPublished } from '../../store/publications';
import { commentOnce } from '../publishing/notice';
import { revisePullRequest } from '../successors/revise';
import { BoundReached, BranchBusy } from '../successors/revision-request';
import type { Services } from '../services';
import { failedChecksOf, type RequestedWork, interpretationOf, reviewOf } from './git-work';
import { declineUnless, WatchedRepo } from './git-watched-repo';
import type { ProjectStart } from './kind';

interface FollowUp {
  pullRequestNumber: number;
  cause: 'review' | 'checks';
  text: string;
  remarks?: Remark[];
  commit?: string;
  /** Whose commands on lines it answers. */
  commenter?: string;
}

type Cause = RequestedWork & Required<Pick<RequestedWork, 'pullRequest'>> & Pick<FollowUp, 'commenter'>;

export async function findFollowUp(
  repo: WatchedRepo,
  event: FollowUpEvent,
  sender: string | null,
): Promise<Interpretation | null> {
  const work = repo.trigger.maxFollowUps > 0 && (await findCause(repo, event, sender));
  if (!work) return null;
  const { pullRequest, text, remarks, commit, commenter } = work;
  const cause = event.event === 'checks_failed' ? 'checks' : 'review';
  const detail: FollowUp = { pullRequestNumber: pullRequest.number, cause, text, remarks, commit, commenter };
  const name = event.event === 'lines_commented' ? 'comment' : event.event;
  return { ...interpretationOf(repo, name, work), unfiltered: true, detail };
}

export async function startFollowUp(
  services: Services,
  { trigger, requester, plan, projectId }: ProjectStart<'git'>,
): Promise<Run | Declined> {
  const { pullRequestNumber: number, commenter, ...revision } = plan.detail as FollowUp;
  const repo = new WatchedRepo(services, trigger, await readProject(services.db, trigger, projectId));
  // Checked again, since the delivery may have waited for days.
  const { branch, commit: head } = await repo.requireOpenPullRequest(number);
  const publication = await findPublished(services.db, trigger, projectId, { branch });
  if (!publication) throw conflict(`Runtree has no record of the branch ${branch} any more.`);

  // Read again, so that all that were written while it waited make one revision.
  const comments = commenter ? await commandsOnLines(repo, number, commenter) : undefined;

  // Keyed by the event, so that it starts one follow-up even if several triggers receive it.
  const once = { ...requester, idempotencyKey: `follow-up:${plan.key ?? ''}` };
  try {
    return await revisePullRequest(services, once, publication, {
      ...revision,
      comments,
      head,
      max: trigger.maxFollowUps,
    });
  } catch (error) {
    if (error instanceof BranchBusy && revision.cause === 'review') throw new NotYet(error.message);
    if (error instanceof BoundReached) {
      const thread = { kind: 'pull_request', number } as const;
      await commentOnce(await repo.forge(), thread, marker('bound', publication.commit), error.message);
    }
    if (error instanceof Refusal && error.kind === 'conflict') return { declined: error.message };
    throw error;
  }
}

async function findCause(
  repo: WatchedRepo,
  event: FollowUpEvent,
  sender: string | null,
): Promise<Cause | null> {
  const { services, trigger, project } = repo;
  const isOwn = (pullRequestNumber: number): Promise<unknown> =>
    findPublished(services.db, trigger, project.id, { pullRequestNumber });

  if (
    event.event === 'comment' &&
    event.thread.kind === 'pull_request' &&
    (await isOwn(event.thread.number))
  ) {
    const instruction = await repo.requireCommand(event, sender);
    declineUnless(instruction, `The comment does not say what to do after ${trigger.command}.`);
    const pullRequest = await repo.requireOpenPullRequest(event.thread.number);
    // GitLab reports a comment on a line as it does any other, and so does Gitea for a reply.
    const onLines = await commandsOnLines(repo, pullRequest.number, sender);
    const isOnLines = onLines.some(({ id, body }) => id === event.id && body === event.body);
    if (isOnLines) return causeOnLines(pullRequest, onLines);
    const text = paragraphs(`${sender ?? 'Somebody'} writes on the pull request:`, instruction);
    return { key: `comment:${event.id}`, title: pullRequest.title, text, sender, pullRequest };
  }

  if (event.event === 'lines_commented' && (await isOwn(event.number))) {
    const onLines = await commandsOnLines(repo, event.number, sender);
    declineUnless(onLines.length > 0, `No comment on a line says what to do after ${trigger.command}.`);
    await repo.requireWriter(sender);
    return causeOnLines(await repo.requireOpenPullRequest(event.number), onLines);
  }

  if (event.event === 'changes_requested' && (await isOwn(event.number))) {
    await repo.requireWriter(sender);
    const pullRequest = await repo.requireOpenPullRequest(event.number);
    return { ...(await reviewOf(repo, pullRequest, sender)), pullRequest };
  }

  if (event.event === 'checks_failed') {
    const publication = await findPublished(services.db, trigger, project.id, { commit: event.commit });
    const pullRequest = publication && (await (await repo.forge()).findPullRequest(publication.branch));
    if (pullRequest?.state !== 'open') return null;
    return { ...(await failedChecksOf(repo, pullRequest.branch, event.commit)), pullRequest };
  }
  return null;
}

type LineCommand = LineComment & Remark;

/** All of one person's, since Gitea does not say which comment an event is about. A request for changes brings its own. */
async function commandsOnLines(
  repo: WatchedRepo,
  number: number,
  sender: string | null,
): Promise<LineCommand[]> {
  const instructionOf = (body: string): string => instructionIn(body, repo.trigger.command) ?? '';
  const comments = await (
    await repo.forge()
  ).listLineComments(
    number,
    ({ author, body }) => author === sender && !isOwnText(body) && instructionOf(body) !== '',
  );
  return comments
    .filter(({ asksForChanges }) => !asksForChanges)
    .map((comment) => ({
      ...comment,
      text: lineCommentText(comment, instructionOf(comment.body)),
      line: comment.lines?.side === 'new' ? comment.lines.endLine : undefined,
    }));
}

function causeOnLines(pullRequest: PullRequest, commands: LineCommand[]): Cause {
  const [first] = commands;
  return {
    key: `lines:${commands.length}:${commands.at(-1)?.id}`,
    title: pullRequest.title,
    text: textOfRemarks(commands),
    sender: first?.author ?? null,
    commenter: first?.author,
    pullRequest,
  };
}
