// What follows from a base check: the commit status, and perhaps more work for the agent.
import { Refusal } from '../../domain/common/refusal';
import { ForgeError, OWN_STATUS } from '../../domain/forge/forge';
import { marker } from '../../domain/publishing/description';
import { BaseCheckOutput } from '../../domain/pull-request/base-check';
import { FAILING, type FollowedPullRequest, type Standing } from '../../domain/pull-request/followed';
import { afterError, AT_ONCE } from '../../domain/pull-request/pace';
import { askToMend } from '../../domain/pull-request/wording';
import type { StoredRun } from '../../domain/run/stored';
import { DEFAULT_MAX_FOLLOW_UPS } from '../../domain/trigger/git';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';
import { findPublished, findPush } from '../../store/publications';
import { countChecks, setOpenCheck, updatePullRequest } from '../../store/pull-requests';
import { loadRun } from '../../store/runs';
import { loadTriggers } from '../../store/triggers';
import { commentOnce } from '../publishing/notice';
import { revisePullRequest } from '../successors/revise';
import { BoundReached, BranchBusy } from '../successors/revision-request';
import { projectsOf } from '../triggers/task-or-workflow';
import { feedbackFrom } from '../workflows/feedback';
import { movedBase, type Repository } from './repository';

type BaseCheck = StoredRun<'base_check'>;

/** Acts on the pull request's open check, if that has ended. */
export async function closeCheck(repo: Repository, pull: FollowedPullRequest): Promise<void> {
  const { db } = repo.services;
  const check = await loadRun(db, pull.openCheckRunId ?? '');
  if (!check.finishedAt) return;
  const standing = BaseCheckOutput.safeParse(check.output).data?.standing;
  if (standing && check.type === 'base_check' && check.spec.published === pull.commit) {
    if (await showsStatus(db, pull, check)) await postStatus(repo, pull, check);
    const result = { standing, checkRunId: check.id, ...wishToSendBack(pull, check, standing) };
    await updatePullRequest(db, pull, result);
  }
  const isToRepeat = !standing && check.status === 'failed' && !pull.checkDueAt;
  const next = isToRepeat && afterError(await countChecks(db, pull), Date.now());
  await updatePullRequest(db, pull, { checkedAt: new Date(), ...next });
  await setOpenCheck(db, pull, null);
}

/**
 * Work without gates has no status, and a red one would block its merge request on GitLab.
 * Gates after the push are not run again, but the green status that they gave must not hide a conflict.
 */
async function showsStatus(
  db: Db,
  { runId }: FollowedPullRequest,
  { spec, status }: BaseCheck,
): Promise<boolean> {
  if (spec.gateRunIds.length > 0) return true;
  return status === 'failed' && (await findPush(db, runId))?.postedVerdict === 'verified';
}

async function postStatus(
  { services: { db, settings }, forge }: Repository,
  { branch }: FollowedPullRequest,
  { id, spec, status, message }: BaseCheck,
): Promise<void> {
  try {
    const url = `${settings.publicUrl}/runs/${id}`;
    await forge.postStatus({
      commit: spec.head,
      branch,
      passed: status === 'succeeded',
      description: message ?? '',
      url,
    });
  } catch (error) {
    // With a revoked token the result waits for the next one, or an outdated status would stay.
    if (!(error instanceof ForgeError) || error.isTemporary || error.fault === 'auth') throw error;
    await tell(db, id, 'no-status', `The commit status ${OWN_STATUS} could not be set. ${error.message}`);
  }
}

function wishToSendBack(
  pull: FollowedPullRequest,
  { originCommit }: BaseCheck,
  standing: Standing,
): Partial<FollowedPullRequest> {
  if (pull.sendBack === 'over') return {};
  // A base that has moved on may have mended it. One that never rests must not put the agent off for ever.
  const stands = originCommit === pull.baseCommit || (pull.standing && FAILING.includes(pull.standing));
  const isAtFault = standing === 'conflict' || standing === 'failed';
  return isAtFault && stands ? { sendBack: 'due', readDueAt: AT_ONCE } : { sendBack: 'allowed' };
}

/** Has the agent mend an open pull request that has failed its check. The check's log says what came of that. */
export async function sendBack(repo: Repository, pull: FollowedPullRequest): Promise<void> {
  const { db } = repo.services;
  const check = await loadRun(db, pull.checkRunId ?? '');
  try {
    const text = check.type === 'base_check' && (await revise(repo, pull, check));
    if (text) await tell(db, check.id, 'sent-back', text);
  } catch (error) {
    if (error instanceof BranchBusy) return;
    if (!(error instanceof Refusal)) throw error;
    if (error instanceof BoundReached) {
      const thread = { kind: 'pull_request', number: pull.number } as const;
      await commentOnce(repo.forge, thread, marker('bound', pull.commit), error.message);
    }
    await tell(db, check.id, 'sent-back', `It was not sent back to its agent. ${error.message}`);
  }
  await updatePullRequest(db, pull, { sendBack: 'over' });
}

/** Returns what it did, in words. */
async function revise(
  { services, project }: Repository,
  pull: FollowedPullRequest,
  { message, output }: BaseCheck,
): Promise<string> {
  const { db } = services;
  const { id, branch, base, head, commit } = pull;
  const max = project.mendPullRequests ? await limitOnFollowUps(db, pull) : 0;
  const publication = await findPublished(db, pull, project.id, { branch, pushed: true });
  if (max === 0) return 'It was not sent back to its agent, since the project or its triggers rule that out.';
  if (publication?.commit !== head || publication.base !== base) {
    return 'It was not sent back to its agent, since a person has pushed to it or changed its base.';
  }

  const { gateRunId } = BaseCheckOutput.parse(output);
  const gate = gateRunId ? await loadRun(db, gateRunId) : undefined;
  const text = askToMend(
    base,
    message ?? '',
    gate && { ...(await feedbackFrom(db, gate)), node: gate.title },
  );
  const requester = movedBase(pull, `base-moved:${id}:${commit}`);
  const run = await revisePullRequest(services, requester, publication, {
    cause: 'base',
    text,
    commit: head,
    max,
  });
  return `It has gone back to its agent, in run ${run.id}.`;
}

/** As for a review, which any git trigger of the project may answer. */
async function limitOnFollowUps(db: Db, { workspaceId, projectId }: FollowedPullRequest): Promise<number> {
  const limits = [];
  for (const trigger of await loadTriggers(db, { kind: 'git' })) {
    if (trigger.workspaceId !== workspaceId) continue;
    const projectIds = await projectsOf(db, trigger).catch(noneIfRefused);
    if (projectIds.includes(projectId)) limits.push(trigger.maxFollowUps);
  }
  return limits.length > 0 ? Math.max(...limits) : DEFAULT_MAX_FOLLOW_UPS;
}

function noneIfRefused(error: unknown): string[] {
  if (error instanceof Refusal) return [];
  throw error;
}

async function tell(db: Db, runId: string, step: string, text: string): Promise<void> {
  await appendOnce(db, runId, step, [{ type: 'notice', text }]);
}
