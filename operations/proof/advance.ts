// A proof keeps no state but its plan: its next move follows from its rows.
import { pick } from '../../domain/common/pick';
import { concludeProof, NOTHING_TO_VERIFY, resultsOf } from '../../domain/proof/conclude';
import { tellingRunId } from '../../domain/proof/output';
import type { ProofPlan } from '../../domain/proof/plan';
import { hasPassed, type Result } from '../../domain/proof/result';
import { moveInProof, type Row } from '../../domain/proof/rows';
import { CANCELLED, type RunStatus } from '../../domain/run/status';
import { ofType, type RunEnd, type StoredRun } from '../../domain/run/stored';
import { loadChildren } from '../../store/children';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';
import { recordPlan } from '../../store/proofs';
import { recordContainer } from '../../store/run-state';
import { loadRun, lockRun } from '../../store/runs';
import { activateRun, cancelRuns, endRun } from '../runs/lifecycle';
import { lockAwakeRun, type Progress, startAndWait } from '../runs/progress';
import { tellTemporal } from '../runs/tell-temporal';
import type { Services } from '../services';
import { enterRow } from './enter-row';
import { planProof, prepareRows } from './plan';
import { readResults } from './results';
import { sendsFindingsBack } from './send-back';

type Proof = StoredRun<'proof'>;

type Step =
  | { type: 'finished'; status: RunStatus }
  | { type: 'plan'; proof: Proof }
  | { type: 'enter'; proof: Proof; plan: ProofPlan; rows: Row[]; tries: number }
  | { type: 'cancel'; ids: string[] }
  | { type: 'wait'; until?: number };

/** Makes every move that is due, and names the unfinished rows that were created after `after`. */
export async function advanceProof(
  services: Services,
  runId: string,
  after: number,
  signal: AbortSignal,
): Promise<Progress> {
  const { db, temporal } = services;
  for (;;) {
    const step = await db.$transaction((tx) => decideStep(tx, runId));
    switch (step.type) {
      case 'finished':
        return { finished: step.status };
      case 'plan':
        await recordPlan(db, runId, await planProof(services, step.proof, signal));
        break;
      case 'enter':
        await enterRows(services, step, signal);
        break;
      case 'cancel':
        await Promise.all(step.ids.map((id) => tellTemporal(services, id, temporal.cancel(id))));
        break;
      case 'wait':
        return startAndWait(db, runId, after, step.until);
    }
  }
}

/** Carries out the moves that need only Postgres. */
async function decideStep(tx: Db, runId: string): Promise<Step> {
  const proof = ofType(await lockAwakeRun(tx, runId), 'proof');
  if (proof.finishedAt) return { type: 'finished', status: proof.status };
  if (proof.status === 'queued') await activateRun(tx, proof, 'running');
  const finish = async (end: RunEnd): Promise<Step> => {
    await endRun(tx, proof, end);
    return { type: 'finished', status: end.status };
  };

  const runs = await loadChildren(tx, runId);
  const idle = runs.every(({ finishedAt }) => finishedAt);
  if (proof.cancelRequestedAt) return idle ? finish(CANCELLED) : { type: 'wait' };
  const { plan } = proof.input;
  if (!plan) return { type: 'plan', proof };
  if (Object.keys(plan.commands).length === 0) return finish(NOTHING_TO_VERIFY);

  const results = await readResults(tx, runs);
  const tries = runs.map((run) => ({ ...run, passed: hasPassed(run) }));
  const move = moveInProof({ ...proof.spec, plan }, tries, resultsOf(plan, results), Date.now());
  const needless = runs.filter(
    (run) => !run.cancelRequestedAt && move.cancel.some(({ id }) => id === run.id),
  );
  if (needless.length > 0) {
    const why = move.until ? 'the time for hunks is up' : 'a command has not passed on the new code';
    await cancelRuns(tx, needless, `Cancelled, since ${why}`);
    return { type: 'cancel', ids: needless.map(({ id }) => id) };
  }
  if (move.enter.length > 0) return { type: 'enter', proof, plan, rows: move.enter, tries: runs.length };
  if (idle) return finish(await conclude(tx, proof, plan, results));
  return { type: 'wait', until: move.cancel.length > 0 ? undefined : move.until };
}

async function enterRows(
  services: Services,
  { proof, plan, rows, tries }: Extract<Step, { type: 'enter' }>,
  signal: AbortSignal,
): Promise<void> {
  const ready = await prepareRows(services, proof, plan, rows, signal);
  await services.db.$transaction(async (tx) => {
    const { finishedAt, cancelRequestedAt } = await lockRun(tx, proof.id);
    const runs = await loadChildren(tx, proof.id);
    // Another worker may have entered them meanwhile.
    if (finishedAt || cancelRequestedAt || runs.length !== tries) return;
    for (const row of ready) await enterRow(tx, proof, row, runs);
  });
}

async function conclude(
  tx: Db,
  proof: Proof,
  plan: ProofPlan,
  results: Map<string, Result>,
): Promise<RunEnd> {
  const end = concludeProof(proof.spec, plan, results);
  const [first] = end.output.commands;
  if (first) {
    const image = pick(await loadRun(tx, first.runId), 'image', 'imageReason');
    await recordContainer(tx, proof, { ...image, containerId: null });
  }
  const rowId = tellingRunId(end.output);
  if (rowId) {
    await appendOnce(tx, proof.id, 'telling', [
      { type: 'notice', text: `Run ${rowId} has the log of what failed.` },
    ]);
  }
  const hasWarnings = end.status === 'succeeded' && end.message;
  return hasWarnings && (await sendsFindingsBack(tx, proof)) ? { ...end, outcome: 'findings' } : end;
}
