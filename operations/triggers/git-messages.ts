// A comment that answers an agent's question, or speaks to an agent at work, starts no run.
import { isOwnText, type Thread } from '../../domain/forge/forge';
import { issueNumberIn } from '../../domain/forge/issue';
import { shortId } from '../../domain/run/figures';
import { readsMessages } from '../../domain/run/listening';
import type { Run } from '../../domain/run/run';
import { asSourced, type StoredRun } from '../../domain/run/stored';
import { type Declined, type Interpretation, NotYet } from '../../domain/trigger/delivery';
import type { CommentMade } from '../../domain/trigger/git-event';
import { linkedNodes } from '../../domain/workflow/definition';
import { loadUnfinishedBelow } from '../../store/children';
import { readProject } from '../../store/projects';
import { readRun } from '../../store/runs';
import { loadOpenItemsOn, loadUnfinishedRootsOn, selectQuestionIds } from '../../store/threads';
import { Discussion, type FoundReply, type Said, type Taken } from '../issues/discussion';
import type { Services } from '../services';
import { rootOf } from '../work/repository';
import { declineUnless, WatchedRepo } from './git-watched-repo';
import type { ProjectStart } from './kind';

type Purpose =
  | { taken: Taken }
  | { reply: FoundReply }
  | { said: Said; agentIds: [string, ...string[]] }
  | { said: Said; idleRunId: string };

export interface ForAgent {
  forAgent: Purpose & { thread: Thread };
}

export async function findMessage(
  repo: WatchedRepo,
  comment: CommentMade,
  sender: string | null,
): Promise<Interpretation | null> {
  if (!sender || isOwnText(comment.body)) return null;
  const purpose = (await asReply(repo, comment, sender)) ?? (await asMessage(repo, comment, sender));
  if (!purpose) return null;
  const { id: projectId } = repo.project;
  const detail: ForAgent = { forAgent: { ...purpose, thread: comment.thread } };
  return { key: `${projectId}:comment:${comment.id}`, projectId, unfiltered: true, detail };
}

export function isForAgent(detail: unknown): detail is ForAgent {
  return typeof detail === 'object' && detail !== null && 'forAgent' in detail;
}

/** Returns the root of the run that has got the comment. */
export async function passToAgent(
  services: Services,
  { trigger, projectId }: ProjectStart<'git'>,
  { forAgent }: ForAgent,
): Promise<Run | Declined> {
  const repo = new WatchedRepo(services, trigger, await readProject(services.db, trigger, projectId));
  const taken = await carryOut(await discussionOn(repo, forAgent.thread), forAgent);
  if ('declined' in taken) return taken;
  const { rootRunId } = await readRun(services.db, trigger, taken.runId);
  return readRun(services.db, trigger, rootRunId);
}

async function carryOut(discussion: Discussion, purpose: Purpose): Promise<Taken> {
  if ('taken' in purpose) return purpose.taken;
  if ('reply' in purpose) return discussion.takeReply(purpose.reply);
  if ('agentIds' in purpose) return discussion.send(purpose.said, purpose.agentIds);
  const declined = 'The workflow waits, and none of its agents is at work.';
  await discussion.refuse(purpose.said, declined, purpose.idleRunId);
  return { declined };
}

async function asReply(
  repo: WatchedRepo,
  { thread, id }: CommentMade,
  sender: string,
): Promise<Purpose | undefined> {
  const questionIds = await selectQuestionIds(repo.services.db, repo.project.id, thread);
  if (questionIds.length === 0) return undefined;
  const comments = await (await repo.forge()).listComments(thread);
  const comment = comments.find((each) => each.id === id && each.author === sender);
  const found = comment && (await (await discussionOn(repo, thread)).findReply(comments, comment));
  if (!found || !('verdict' in found)) return found && { taken: found };
  await repo.requireWriter(sender);
  return { reply: found };
}

async function asMessage(
  repo: WatchedRepo,
  comment: CommentMade,
  author: string,
): Promise<Purpose | undefined> {
  const { thread, id, body } = comment;
  if (thread.kind !== 'issue') return undefined;
  const discussion = await discussionOn(repo, thread);
  // Another trigger has passed it on, perhaps to a run that has ended since.
  const taken = await discussion.findTaken(comment);
  if (taken) return { taken };

  for (const root of await rootsAtWork(repo, comment)) {
    const words = await discussion.wordsFor(await rootOf(repo.services.db, root), body);
    if (!words?.isCommand || !hasAgent(root)) continue;
    await repo.requireWriter(author);
    declineUnless(
      words.text,
      `Run ${shortId(root)} is at work on the issue, and the comment tells it nothing.`,
    );

    const said = { id, author, text: words.text };
    // An item of an open batch is sent back to its agent.
    if (root.finishedAt) return { said, agentIds: [root.id] };
    const unfinished = [root, ...(await loadUnfinishedBelow(repo.services.db, root))];
    const [first, ...others] = unfinished.filter(readsMessages).map((agent) => agent.id);
    if (first) return { said, agentIds: [first, ...others] };
    if (root.status !== 'waiting') throw new NotYet(`No agent of run ${shortId(root)} is at work just now.`);
    // A workflow may wait for days, so a trigger for comments starts its work as usual.
    if (repo.trigger.event !== 'comment') return { said, idleRunId: root.id };
  }
  return undefined;
}

/** A workflow's agent counts before it has begun, as behind a first gate. */
function hasAgent(root: StoredRun): boolean {
  if (root.spec.type !== 'workflow') return readsMessages(root);
  return linkedNodes([root.spec.node]).some((node) => node.kind === 'agent' && node.agent !== 'command');
}

/** With the items of open batches. The latest first, and without those that this very comment has started. */
async function rootsAtWork(repo: WatchedRepo, { thread, id }: CommentMade): Promise<StoredRun[]> {
  const { repository } = await repo.forge();
  const roots = [
    ...(await loadOpenItemsOn(repo.services.db, repo.project.id, thread.number)),
    ...(await loadUnfinishedRootsOn(repo.services.db, repo.project.id, thread.number)),
  ];
  return roots.toReversed().filter((root) => {
    if (root.cancelRequestedAt || root.triggerContext.commentId === id) return false;
    const { input, spec } = asSourced(root);
    return (input.issue?.number ?? (spec.issue && issueNumberIn(repository, spec.issue))) === thread.number;
  });
}

async function discussionOn(repo: WatchedRepo, thread: Thread): Promise<Discussion> {
  const { services, trigger, project } = repo;
  const scope = { workspaceId: trigger.workspaceId, projectId: project.id };
  return new Discussion(services, scope, await repo.forge(), thread);
}
