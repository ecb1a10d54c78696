// Gives the forge a pushed commit's verdict, as a commit status. One that nothing verified gets none.
import { z } from 'zod';
import { ForgeError, OWN_STATUS } from '../../domain/forge/forge';
import { evidenceOf } from '../../domain/receipt/evidence';
import { summarizeReceipt } from '../../domain/receipt/wording';
import { RunFault } from '../../domain/run/failure';
import type { StoredRun } from '../../domain/run/stored';
import type { Job, JobResult } from '../../store/jobs';
import { findPush, recordPostedVerdict } from '../../store/publications';
import { loadJudges } from '../../store/receipts';
import { loadRun } from '../../store/runs';
import { mayShowGreen } from '../pull-requests/green';
import { receiptOf } from '../receipts/read';
import type { Services } from '../services';
import { forgeOf, rootOf } from '../work/repository';
import { tellRunAndRoot } from './notice';

/** They span a day and a half. */
const MAX_TRIES = 45;

/** The tree whose gates count. The job's id is that of the run that pushed. */
const JobData = z.object({ rootRunId: z.string() });

/** The first try, while the run can still say that it was refused. Its job makes the others. */
export async function postStatusNow(services: Services, run: StoredRun): Promise<string | undefined> {
  const refusal = await post(services, run, run.rootRunId);
  return refusal && !isTemporary(refusal) ? tell(services, run, refusal) : undefined;
}

export async function postQueuedStatus(services: Services, { id, tries, data }: Job): Promise<JobResult> {
  const run = await loadRun(services.db, id);
  const refusal = await post(services, run, JobData.parse(data).rootRunId);
  if (refusal && isTemporary(refusal) && tries < MAX_TRIES) {
    return { next: 'retry', afterMs: (refusal.retryAfterSeconds ?? 0) * 1000 };
  }
  if (refusal) await tell(services, run, refusal);
  return { next: 'done' };
}

/** Returns what kept it from the forge, which never fails the run: the work is there. */
async function post(
  services: Services,
  run: StoredRun,
  rootRunId: string,
): Promise<ForgeError | RunFault | undefined> {
  const { db, settings } = services;
  const push = await findPush(db, run.id);
  if (!push) return undefined;
  const { commit, branch, postedVerdict } = push;
  const evidence =
    run.type === 'landing'
      ? await receiptOf(db, run)
      : evidenceOf(commit, await loadJudges(db, rootRunId, commit));
  const { verdict } = evidence;
  if (verdict === 'unverified' || verdict === postedVerdict) return undefined;
  if (verdict === 'verified' && !(await mayShowGreen(db, run, rootRunId, commit))) return undefined;

  try {
    const forge = await forgeOf(services, await rootOf(db, run));
    if (!forge) return undefined;
    await forge.postStatus({
      commit,
      branch,
      passed: verdict === 'verified',
      description: summarizeReceipt(evidence),
      url: `${settings.publicUrl}/runs/${rootRunId}`,
    });
  } catch (error) {
    if (error instanceof ForgeError || error instanceof RunFault) return error;
    throw error;
  }
  await recordPostedVerdict(db, run.id, verdict);
  return undefined;
}

function isTemporary(refusal: Error): refusal is ForgeError & { isTemporary: true } {
  return refusal instanceof ForgeError && refusal.isTemporary;
}

async function tell({ db }: Services, run: StoredRun, { message }: Error): Promise<string> {
  const advice = run.type === 'landing' ? '' : ' To set it, publish the run again.';
  const text = `The work is pushed, but its commit status ${OWN_STATUS} could not be set. ${message}${advice}`;
  await tellRunAndRoot(db, run, 'no-status', text);
  return text;
}
