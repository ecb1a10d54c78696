import { decideOn } from '../../domain/batch/decision';
import type { Decided } from '../../domain/batch/offer';
import { standingsOf } from '../../domain/batch/standings';
import { conflict, invalid, Refusal } from '../../domain/common/refusal';
import type { Actor } from '../../domain/common/shapes';
import { isApprover, requireRole } from '../../domain/people/people';
import type { QuotedComment } from '../../domain/review/comment';
import { nameOfChoice } from '../../domain/run/candidates';
import type { Decision } from '../../domain/run/requests';
import type { Run } from '../../domain/run/run';
import { nodesOf, type StoredRun } from '../../domain/run/stored';
import { nodesAlong } from '../../domain/workflow/lineage';
import { deadChoices } from '../../domain/workflow/look-ahead';
import { deadlineOf, UNDECIDED } from '../../domain/workflow/step';
import { loadGroupsAbove, selectSteps } from '../../store/children';
import type { Db } from '../../store/database';
import { lockRun, readRun } from '../../store/runs';
import { findChanges } from '../../store/work';
import { readRows } from '../batches/read';
import { refuseIfBarred } from '../policy/approvers';
import { quoteComments } from '../review/quote-comments';
import { endAndWake } from '../runs/lifecycle';
import { tellTemporal } from '../runs/tell-temporal';
import type { Services } from '../services';

const TOO_LATE = 'The time for this decision has run out.';

/** The decision is final once it is in Postgres. It needs no worker, and competes with the timeout for one lock. */
export async function decide(
  services: Services,
  actor: Actor,
  runId: string,
  decision: Decision,
): Promise<Run> {
  const { db, temporal } = services;
  const { choice, comment = null } = decision;
  requireRole(actor, 'member');
  const quoted = await quoteForDecision(services, actor, await readRun(db, actor, runId), decision);

  const isLate = await db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    if (run.kind !== 'human') {
      throw conflict(
        `This is a run of kind ${run.kind}. Decisions go to a human run: \`runtree approvals\` lists them.`,
      );
    }
    if (run.finishedAt || run.type !== 'human') throw conflict(whyClosed(run));
    const { spec } = run;
    if (spec.approvers && !isApprover(spec, actor.name)) {
      throw new Refusal(
        'forbidden',
        `Only ${spec.approvers.join(', ')} may decide this, and you are ${actor.name}.`,
      );
    }
    // No worker may have been there to end it.
    if (Date.now() >= (deadlineOf(run)?.getTime() ?? Infinity)) {
      await endAndWake(tx, run, UNDECIDED);
      return true;
    }
    await refuseIfDead(tx, run, choice);
    if (!spec.choices.includes(choice)) throw invalid('choice', `must be one of: ${spec.choices.join(', ')}`);
    await refuseIfBarred(tx, actor, run, choice);

    const commit = spec.candidates?.find(({ key }) => key === choice)?.commit ?? run.commit;
    if (decision.commit && decision.commit !== commit) {
      throw conflict(
        `This decision is about the commit ${commit}, not ${decision.commit}. Look at it again.`,
      );
    }
    const decided = await decideOnItems(tx, run, decision);
    const changes = await findChanges(tx, run.projectId, { from: run.originCommit, to: commit });
    await endAndWake(tx, run, {
      status: 'succeeded',
      outcome: choice,
      failure: null,
      decidedBy: actor.name,
      comment,
      output: decided ?? (quoted.length > 0 ? { comments: quoted } : undefined),
      commit,
      changes,
    });
    return false;
  });

  await tellTemporal(services, runId, temporal.wake(runId));
  if (isLate) throw conflict(TOO_LATE);
  return readRun(db, actor, runId);
}

/** The comments of a pick are on the candidate that is chosen. A run that cannot be decided is refused under its lock. */
async function quoteForDecision(
  services: Services,
  actor: Actor,
  run: Run,
  { choice, comments }: Decision,
): Promise<QuotedComment[]> {
  if (run.spec.type !== 'human' || run.spec.offer || run.finishedAt) return [];
  const picked = run.spec.candidates?.find(({ key }) => key === choice);
  return quoteComments(services, actor, { ...run, commit: picked?.commit ?? run.commit }, comments);
}

/** Undefined for an approval that is not a batch's. */
async function decideOnItems(
  tx: Db,
  { spec, parentRunId }: StoredRun<'human'>,
  decision: Decision,
): Promise<Decided | undefined> {
  if (spec.offer) return decideOn(spec.offer, standingsOf(await readRows(tx, parentRunId)), decision);
  const field = (['items', 'waive'] as const).find((name) => decision[name]?.length);
  if (field) throw invalid(field, "is only for a batch's approval");
  return undefined;
}

async function refuseIfDead(tx: Db, run: StoredRun<'human'>, choice: string): Promise<void> {
  const lineage = nodesOf(await loadGroupsAbove(tx, run));
  const [node] = nodesAlong(lineage.at(-1), [run.nodeId]);
  if (node?.kind !== 'human') return;
  const steps = await selectSteps(tx, run.parentRunId);
  const dead = deadChoices(lineage, node, steps).find((each) => each.choice === choice);
  if (dead) throw conflict(`Choosing ${choice} could only fail the run, since ${dead.reason}.`);
}

function whyClosed({ spec, decidedBy, outcome, status }: StoredRun): string {
  if (decidedBy && outcome) return `${decidedBy} has already decided: ${nameOfChoice(spec, outcome)}.`;
  return outcome === 'timeout' ? TOO_LATE : `This run has already ended as ${status}.`;
}
