// A review or a failed check on Runtree's own branch sends the agent that wrote it back to work.
import { conflict } from '../../domain/common/refusal';
import { isReview } from '../../domain/policy/review';
import type { Publication, Revision } from '../../domain/publishing/publication';
import { followUpSpec } from '../../domain/run/derive-spec';
import type { Run } from '../../domain/run/run';
import type { SandboxSpec } from '../../domain/run/spec';
import { asSourced, ofType, type SandboxRun, type StoredRun, taskIdOf } from '../../domain/run/stored';
import { textOfRemarks } from '../../domain/trigger/git-texts';
import { type Db, lockName } from '../../store/database';
import { readProject } from '../../store/projects';
import { findPublished } from '../../store/publications';
import { loadRun, loadRuns, readRun, readType, type PlannedRun } from '../../store/runs';
import { lockTask } from '../../store/tasks';
import { reviseRound } from '../batches/revise';
import { workBehind } from '../policy/reviewed';
import { type History, historyOf } from '../publishing/history';
import { acceptRun, nextAttempt, type Requester } from '../runs/accept';
import { inherit } from '../runs/successor';
import type { Services } from '../services';
import { findLastAuthor, firstVisitOf } from './authors';
import { planWorkflowFrom } from './replay-workflow';
import {
  BoundReached,
  BranchBusy,
  notLatest,
  type RevisionRequest,
  revisionText,
  unanswered,
} from './revision-request';

export async function revisePullRequest(
  services: Services,
  requester: Requester,
  { projectId, branch }: Publication,
  request: RevisionRequest,
): Promise<Run> {
  const { cause, commit, max } = request;
  const round = await findPublished(services.db, requester, projectId, { branch, pushed: true });
  if (round && (await readType(services.db, round.runId)) === 'landing') {
    return reviseRound(services, requester, round, request);
  }
  return acceptRun(services, requester, ['revise', projectId, branch, cause], async (tx) => {
    await lockName(tx, `revise:${projectId}:${branch}`);
    const latest = await findPublished(tx, requester, projectId, { branch, pushed: true });
    if (!latest || (commit && commit !== latest.commit)) throw notLatest(commit?.slice(0, 8) ?? branch);
    // Refuses a run that has been deleted.
    await readRun(tx, requester, latest.rootRunId);
    const published = asSourced(await loadRun(tx, latest.rootRunId));
    const history = await historyOf(tx, published);
    const runs = await runsOnBranch(tx, history, branch);
    const comments = request.comments && unanswered(request.comments, runs);
    checkBound(runs, branch, max);

    const author = await findLastAuthor(tx, history);
    if (!author) throw conflict('No agent wrote this branch, so none can revise it.');
    const revision = {
      cause,
      text: revisionText(comments ? textOfRemarks(comments) : request.text),
      commentIds: comments?.map(({ id }) => id),
      branch,
      base: latest.base,
      pullRequestNumber: latest.pullRequestNumber,
      resumes: true,
      agentRunId: author.id,
    };
    const source = { ref: `refs/heads/${branch}`, snapshotId: null };
    const work = await workBehind(tx, published);
    const planned =
      work.type === 'sandbox'
        ? await planForTask(tx, requester, work, source, revision)
        : await planForWorkflow(tx, author, source, revision);
    return { ...planned, keepsStarters: true };
  });
}

/** The roots that have pushed to it, or are meant to. */
async function runsOnBranch(tx: Db, history: History, branch: string): Promise<StoredRun[]> {
  const [first] = history;
  return loadRuns(tx, {
    projectId: first.projectId,
    parentRunId: null,
    position: { gte: first.position },
    OR: [
      { branch },
      { input: { path: ['revision', 'branch'], equals: branch } },
      { followUpOfRunId: { in: history.map(({ id }) => id) }, finishedAt: null },
    ],
  });
}

function checkBound(runs: StoredRun[], branch: string, max: number): void {
  const active = runs.find(({ finishedAt }) => !finishedAt);
  if (active) throw new BranchBusy('conflict', `Run ${active.id} is still at work on ${branch}.`);

  // A further attempt at a revision is no further revision, and nor is its review.
  const revisions = runs.filter(
    (run) => run.input.revision && !run.input.recovery && !isReview(run) && run.triggerKind === 'git',
  );
  if (revisions.length >= max) throw new BoundReached(branch, max);
}

type Source = Pick<SandboxSpec, 'ref' | 'snapshotId'>;

async function planForTask(
  tx: Db,
  requester: Requester,
  previous: SandboxRun,
  source: Source,
  revision: Revision,
): Promise<PlannedRun> {
  const task = await lockTask(tx, requester, taskIdOf(previous));
  const project = await readProject(tx, requester, previous.projectId);
  const spec = { ...followUpSpec(previous.spec, project, { prompt: previous.spec.prompt }), ...source };
  return {
    ...(await nextAttempt(tx, requester, task, () => spec)),
    ...inherit.revision(previous, revision),
  };
}

async function planForWorkflow(
  tx: Db,
  author: StoredRun,
  source: Source,
  revision: Revision,
): Promise<PlannedRun> {
  const root = ofType(await loadRun(tx, author.rootRunId), 'workflow');
  const planned = await planWorkflowFrom(tx, root, await firstVisitOf(tx, author));
  return { ...planned, spec: { ...planned.spec, ...source }, input: { ...planned.input, revision } };
}
