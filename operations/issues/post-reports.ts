import { ForgeError } from '../../domain/forge/forge';
import { describeResult, marker } from '../../domain/publishing/description';
import { RunFault } from '../../domain/run/failure';
import { ofType } from '../../domain/run/stored';
import { appendOnce } from '../../store/events';
import { claimReport, deleteReport, type Report } from '../../store/reports';
import { loadRun } from '../../store/runs';
import { commentOnce } from '../publishing/comment-once';
import { accountOf } from '../publishing/history';
import type { Services } from '../services';
import { forgeOf } from '../work/repository';

/** They span a day and a half. */
const MAX_TRIES = 11;

/** Posts the results of runs that have ended. It comes after the run, so a forge that is down fails none. */
export async function postReports(services: Services): Promise<void> {
  const { db } = services;
  for (let report = await claimReport(db); report; report = await claimReport(db)) {
    try {
      await post(services, report);
    } catch (error) {
      if (!(error instanceof ForgeError || error instanceof RunFault)) throw error;
      if (error instanceof ForgeError && error.passing && report.tries < MAX_TRIES) continue;
      const text = `The result could not be posted on #${report.thread.number}. ${error.message}`;
      await appendOnce(db, report.runId, 'not-reported', [{ type: 'notice', text }]);
    }
    await deleteReport(db, report.runId);
  }
}

async function post(services: Services, { runId, thread }: Report): Promise<void> {
  const root = ofType(await loadRun(services.db, runId), 'sandbox', 'workflow');
  // The attempt that has taken over will tell.
  if (root.continuedInRunId) return;
  const forge = await forgeOf(services, root);
  const text = describeResult(root, await accountOf(services, [root]));
  if (forge) await commentOnce(forge, thread, marker('result', runId), text);
}
