import { conflict, invalid } from '../../domain/common/refusal';
import { requirePerson } from '../../domain/people/people';
import { hasPolicy } from '../../domain/policy/policy';
import { isReview, settingsOfReview } from '../../domain/policy/review';
import { type Consent, isUnpublished, type PublishInput } from '../../domain/publishing/publication';
import { publishSteps } from '../../domain/run/next-steps';
import type { Run } from '../../domain/run/run';
import { asSourced, type SandboxRun, type StoredRun, taskIdOf } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { readProject } from '../../store/projects';
import { findActiveReplay, loadRuns, lockRun, readRun, type PlannedRun } from '../../store/runs';
import { lockTask } from '../../store/tasks';
import { planReview } from '../policy/review';
import { findOpenReview, workBehind } from '../policy/reviewed';
import { acceptRun, nextAttempt, type Requester } from '../runs/accept';
import { refuseIfPruned } from '../runs/retention';
import { inherit } from '../runs/successor';
import type { Services } from '../services';
import { planWorkflowReplay } from './replay-workflow';

/** Starts a run that reuses a finished run's work, and only publishes it. */
export async function republish(
  services: Services,
  requester: Requester,
  runId: string,
  input: PublishInput,
): Promise<Run> {
  requirePerson(requester, 'publish');
  const { passFixtures = false, ...settings } = input;
  return acceptRun(services, requester, ['publish', runId, input], async (tx) => {
    const locked = await lockRun(tx, (await readRun(tx, requester, runId)).rootRunId);
    const root = asSourced(locked);
    if (root.kind === 'shell') throw conflict('A shell publishes nothing. Apply its diff instead.');
    if (root.type === 'base_check') throw conflict('A check on a newer base publishes nothing.');
    if (root.type === 'batch') throw conflict('A batch lands by its approval. Replay it to be asked again.');
    if (!root.finishedAt) throw conflict(`The run is still ${root.status}. Wait for it.`);
    refuseIfPruned(root);
    const publisher = root.type === 'sandbox' ? root : await lastEnd(tx, root);
    const consent = consentTo(requester, root, publisher, passFixtures);
    const planned =
      root.type === 'sandbox'
        ? await planForTask(tx, requester, root, settings)
        : await planForWorkflow(tx, root, publisher, settings);

    const twin =
      (await findOpenReview(tx, { ...root, commit: publisher.commit ?? root.baseCommit })) ??
      (planned.replayOfRunId ? await findActiveReplay(tx, planned) : null);
    if (twin) throw conflict(`This work is already being published by run ${twin.id}.`);
    return { ...planned, input: { ...planned.input, consent }, keepsStarters: true };
  });
}

/** Fixtures are passed only once a run has listed them, and stay passed if that push has to be tried again. */
function consentTo(
  { name }: Requester,
  { input: { consent: earlier } }: StoredRun,
  { commit, failure, rootRunId }: StoredRun,
  passesFixtures: boolean,
): Consent | undefined {
  if (earlier?.passesFixtures && earlier.commit === commit) return earlier;
  const hasTokens = failure?.code === 'token_in_work';
  if (passesFixtures && !hasTokens) {
    throw invalid('passFixtures', 'is for a run that failed with token_in_work');
  }
  if (hasTokens && !passesFixtures) {
    throw conflict(failure.message).withSteps(...publishSteps(failure, rootRunId));
  }
  return commit ? { by: name, commit, passesFixtures } : undefined;
}

async function planForTask(
  tx: Db,
  requester: Requester,
  run: SandboxRun,
  { gitWorkflow, draft = run.spec.draft }: PublishInput,
): Promise<PlannedRun> {
  const { spec, originCommit, commit } = run;
  if (run.status !== 'succeeded' && !isUnpublished(run.failure?.code)) {
    throw conflict(`Only the work of a run that succeeded is published, and this one is ${run.status}.`);
  }
  if (spec.snapshotId) {
    throw conflict(
      'The run began from an uploaded checkout, which the remote lacks. Apply its diff instead.',
    );
  }
  if (commit === originCommit) throw conflict('The run changed nothing.');

  const wanted = gitWorkflow ?? (spec.gitWorkflow === 'none' ? 'pull_request' : spec.gitWorkflow);
  const task = await lockTask(tx, requester, taskIdOf(run));
  return {
    ...(await nextAttempt(tx, requester, task, () => ({ ...spec, gitWorkflow: wanted, draft }))),
    ...inherit.republish(run),
  };
}

/** Only an end node may publish a workflow's work, so the last one that tried is run again. A review that came to none begins again. */
async function lastEnd(tx: Db, root: StoredRun): Promise<StoredRun> {
  const ends = await loadRuns(tx, { rootRunId: root.id, kind: 'end' });
  const last = ends.findLast(({ spec }) => spec.type === 'end' && spec.gitWorkflow !== 'none');
  if (last ?? isReview(root)) return last ?? root;
  throw conflict('This workflow run reached no end node that publishes.');
}

async function planForWorkflow(
  tx: Db,
  root: StoredRun<'workflow'>,
  end: StoredRun,
  input: PublishInput,
): Promise<PlannedRun> {
  const [field] = Object.keys(input);
  if (field) throw invalid(field, "is for a task's run. A workflow's end node has its own");
  const project = await readProject(tx, root, root.projectId);
  if (end.type !== 'end') {
    return planReview(
      project,
      asSourced(await workBehind(tx, root)),
      root.baseCommit,
      settingsOfReview(root),
    );
  }
  return end.failure?.code === 'policy_unmet' && hasPolicy(project)
    ? planReview(project, asSourced(await workBehind(tx, root)), end.commit, end.spec)
    : planWorkflowReplay(tx, root, { fromRunId: end.id });
}
