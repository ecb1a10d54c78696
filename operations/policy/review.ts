// Starts the review of finished work, and ends one whose work has been sent back.
import { pick } from '../../domain/common/pick';
import { conflict } from '../../domain/common/refusal';
import { describePolicy, hasPolicy } from '../../domain/policy/policy';
import type { Project } from '../../domain/project/project';
import type { PublishSettings } from '../../domain/publishing/publication';
import { presentSetup } from '../../domain/run/derive-spec';
import { type RunStatus, SUCCEEDED } from '../../domain/run/status';
import type { SandboxRun, SourcedRun, Started, StoredRun } from '../../domain/run/stored';
import { reviewWorkflow } from '../../domain/workflow/built-in';
import { loadUnfinishedBelow } from '../../store/children';
import type { Db } from '../../store/database';
import { readProject } from '../../store/projects';
import { lockRun, type PlannedRun } from '../../store/runs';
import { whyNothingToPush } from '../publishing/publish';
import { cancelRuns, createRun, endRun } from '../runs/lifecycle';
import { tellTemporal } from '../runs/tell-temporal';
import type { Services } from '../services';
import { rootSpec } from '../workflows/start';
import { findOpenReview } from './reviewed';

/** `commit` is the work's. The review has the project's present settings, since only those count. */
export function planReview(
  project: Project,
  work: SourcedRun,
  commit: string | null,
  { gitWorkflow, draft = false, branch = '', pullRequestTitle = '' }: PublishSettings,
): PlannedRun {
  const { id, projectId, title, priority, spec, input, originCommit } = work;
  const start = { title, ref: originCommit, snapshotId: null };
  return {
    ...{ kind: 'workflow', projectId, attempt: 1, priority },
    spec: {
      ...rootSpec(project, reviewWorkflow(project, branch !== ''), start),
      ...pick(spec, 'repoUrl', 'baseBranch', 'issue'),
      ...pick(presentSetup(spec, project), 'credential'),
    },
    input: {
      ...pick(input, 'issue', 'consent'),
      inputs: { gitWorkflow, draft, branch, pullRequestTitle },
      revision: input.revision && { ...input.revision, resumes: false },
    },
    ...{ followUpOfRunId: id, originCommit, baseCommit: commit },
  };
}

/** A task has no gates, so under a policy it ends here and a review publishes its work. Undefined if it publishes itself. */
export async function passToReview(
  services: Services,
  run: SandboxRun & Started,
): Promise<RunStatus | undefined> {
  const { db, temporal } = services;
  const project = await readProject(db, run, run.projectId);
  if (!hasPolicy(project) || (await whyNothingToPush(db, run))) return undefined;

  const review = await db.$transaction(async (tx) => {
    const { finishedAt, cancelRequestedAt, pendingEnd } = await lockRun(tx, run.id);
    if (finishedAt ?? cancelRequestedAt) return undefined;
    const planned = planReview(project, run, run.commit, run.spec);
    const created = await createRun(tx, run, { ...planned, ...pick(run, 'triggerKind', 'triggerContext') });
    const news = `Nothing is pushed yet, since the project's review policy asks for ${describePolicy(project)}. That goes on in run ${created.id}.`;
    const message = [news, pendingEnd?.message].filter(Boolean).join(' ');
    await endRun(tx, run, { ...SUCCEEDED, message, continuedInRunId: created.id });
    return created;
  });
  if (!review) return undefined;
  await tellTemporal(services, review.id, temporal.start(review));
  return 'succeeded';
}

/**
 * The commit is about to be worked on again, so it is not to be published as it is. The sweep tells Temporal.
 * Returns whether a person was being asked to approve it.
 */
export async function withdrawReview(
  tx: Db,
  work: Pick<StoredRun, 'projectId' | 'commit'>,
  by: string,
): Promise<boolean> {
  const found = await findOpenReview(tx, work);
  const review = found && (await lockRun(tx, found.id));
  if (!review || review.finishedAt) return false;
  const open = await loadUnfinishedBelow(tx, review);
  if (open.some(({ kind }) => kind === 'end')) {
    throw conflict(`Run ${review.id} is publishing this work. Try again once it has ended.`);
  }
  await cancelRuns(tx, [review], `Cancelled, since ${by} has sent the work back`);
  return open.some(({ kind }) => kind === 'human');
}
