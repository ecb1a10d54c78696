// What happens on one of Runtree's own pull requests goes back to the work that opened it.
import { marker } from '../../domain/publishing/description';
import { conflict, Refusal } from '../../domain/common/refusal';
import type { Run } from '../../domain/run/run';
import { type Declined, NotYet, type Occasion, type Plan } from '../../domain/trigger/delivery';
import type { GitEvent } from '../../domain/trigger/git-event';
import { paragraphs } from '../../domain/trigger/git-texts';
import { readProject } from '../../store/projects';
import type { StoredTrigger } from '../../store/triggers';
import type { Requester } from '../runs/accept';
import { commentOnce } from '../publishing/comment-once';
import { BoundReached, BranchBusy, findPublished, revisePullRequest } from '../successors/revise';
import type { Services } from '../services';
import { failedChecksOf, type Finding, occasionOf, reviewOf } from './git-occasions';
import { declineUnless, Scene } from './git-scene';

interface FollowUp {
  pullRequestNumber: number;
  cause: 'review' | 'checks';
  text: string;
  commit?: string;
}

export async function findFollowUp(
  scene: Scene,
  event: GitEvent,
  sender: string | null,
): Promise<Occasion | null> {
  const finding = scene.trigger.maxFollowUps > 0 && (await findCause(scene, event, sender));
  if (!finding) return null;
  const { pullRequest, text, commit } = finding;
  const cause = event.event === 'checks_failed' ? 'checks' : 'review';
  const detail: FollowUp = { pullRequestNumber: pullRequest.number, cause, text, commit };
  return { ...occasionOf(scene, event.event, finding), unfiltered: true, detail };
}

export async function startFollowUp(
  services: Services,
  {
    trigger,
    requester,
    plan,
    projectId,
  }: { trigger: StoredTrigger<'git'>; requester: Requester; plan: Plan; projectId: string },
): Promise<Run | Declined> {
  const { pullRequestNumber: number, ...revision } = plan.detail as FollowUp;
  const scene = new Scene(services, trigger, await readProject(services.db, trigger, projectId));
  // Asked again, since the delivery may have waited for days.
  const { branch } = await scene.requireOpenPullRequest(number);
  const publication = await findPublished(services.db, trigger, projectId, { branch });
  if (!publication) throw conflict(`Runtree has no record of the branch ${branch} any more.`);

  // Named after the event, which every trigger of the repository may have been sent.
  const once = { ...requester, idempotencyKey: `follow-up:${plan.key ?? ''}` };
  try {
    return await revisePullRequest(services, once, publication, { ...revision, max: trigger.maxFollowUps });
  } catch (error) {
    if (error instanceof BranchBusy && revision.cause === 'review') throw new NotYet(error.message);
    if (error instanceof BoundReached) {
      const thread = { kind: 'pull_request', number } as const;
      await commentOnce(await scene.forge(), thread, marker('bound', publication.commit), error.message);
    }
    if (error instanceof Refusal && error.kind === 'conflict') return { declined: error.message };
    throw error;
  }
}

async function findCause(
  scene: Scene,
  event: GitEvent,
  sender: string | null,
): Promise<(Finding & Required<Pick<Finding, 'pullRequest'>>) | null> {
  const { services, trigger, project } = scene;
  const isOwn = (pullRequestNumber: number): Promise<unknown> =>
    findPublished(services.db, trigger, project.id, { pullRequestNumber });

  if (
    event.event === 'comment' &&
    event.thread.kind === 'pull_request' &&
    (await isOwn(event.thread.number))
  ) {
    const instruction = await scene.requireCommand(event, sender);
    declineUnless(instruction, `The comment does not say what to do after ${trigger.command}.`);
    const pullRequest = await scene.requireOpenPullRequest(event.thread.number);
    const text = paragraphs(`${sender ?? 'Somebody'} writes on the pull request:`, instruction);
    return { key: `comment:${event.id}`, title: pullRequest.title, text, sender, pullRequest };
  }

  if (event.event === 'changes_requested' && (await isOwn(event.number))) {
    await scene.requireWriter(sender);
    const pullRequest = await scene.requireOpenPullRequest(event.number);
    return { ...(await reviewOf(scene, pullRequest, sender)), pullRequest };
  }

  if (event.event === 'checks_failed') {
    const publication = await findPublished(services.db, trigger, project.id, { commit: event.commit });
    const pullRequest = publication && (await (await scene.forge()).findPullRequest(publication.branch));
    if (pullRequest?.state !== 'open') return null;
    return { ...(await failedChecksOf(scene, pullRequest.branch, event.commit)), pullRequest };
  }
  return null;
}
