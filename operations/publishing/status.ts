// Gives the forge a pushed commit's verdict, as a commit status. One that nothing verified gets none.
import { ForgeError, OWN_STATUS } from '../../domain/forge/forge';
import { summarizeReceipt } from '../../domain/receipt/wording';
import { RunFault } from '../../domain/run/failure';
import { started, type StoredRun } from '../../domain/run/stored';
import type { Job, JobResult } from '../../store/jobs';
import { findPostedVerdict, recordPostedVerdict } from '../../store/publications';
import { loadRun } from '../../store/runs';
import { receiptOf } from '../receipts/read';
import type { Services } from '../services';
import { forgeOf, rootOf } from '../work/repository';
import { tellRunAndRoot } from './notice';

/** They span a day and a half. */
const MAX_TRIES = 45;

/** The first try, while the run can still say that it was refused. Its job makes the others. */
export async function postStatusNow(services: Services, run: StoredRun): Promise<string | undefined> {
  const refusal = await post(services, run);
  return refusal && !isTemporary(refusal) ? tell(services, run, refusal) : undefined;
}

export async function postQueuedStatus(services: Services, { id, tries }: Job): Promise<JobResult> {
  const run = await loadRun(services.db, id);
  const refusal = await post(services, run);
  if (refusal && isTemporary(refusal) && tries < MAX_TRIES) {
    return { next: 'retry', afterMs: (refusal.retryAfterSeconds ?? 0) * 1000 };
  }
  if (refusal) await tell(services, run, refusal);
  return { next: 'done' };
}

/** Returns what kept it from the forge, which never fails the run: the work is there. */
async function post(services: Services, run: StoredRun): Promise<ForgeError | RunFault | undefined> {
  const { db, settings } = services;
  const pushed = await findPostedVerdict(db, run.id);
  if (!pushed) return undefined;
  const receipt = await receiptOf(db, started(run));
  const { commit, verdict } = receipt;
  if (verdict === 'unverified' || verdict === pushed.postedVerdict) return undefined;

  try {
    const forge = await forgeOf(services, await rootOf(db, run));
    if (!forge) return undefined;
    await forge.postStatus({
      commit,
      branch: pushed.branch,
      passed: verdict === 'verified',
      description: summarizeReceipt(receipt),
      url: `${settings.publicUrl}/runs/${run.rootRunId}`,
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
  const text = `The work is pushed, but its commit status ${OWN_STATUS} could not be set. ${message} To set it, publish the run again.`;
  await tellRunAndRoot(db, run, 'no-status', text);
  return text;
}
