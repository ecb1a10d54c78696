import { ForgeError, type Thread } from '../../domain/forge/forge';
import { describeResult, marker } from '../../domain/publishing/description';
import { RunFault } from '../../domain/run/failure';
import { asSourced } from '../../domain/run/stored';
import { appendOnce } from '../../store/events';
import type { Job, JobResult } from '../../store/jobs';
import { loadRun } from '../../store/runs';
import { reportItems } from '../batches/report-items';
import { workBehind } from '../policy/reviewed';
import { summarizeWork } from '../publishing/history';
import { commentOnce } from '../publishing/notice';
import type { Services } from '../services';
import { forgeOf } from '../work/repository';

/** They span a day and a half. */
const MAX_TRIES = 11;

/** Posts a run's result on its issue or pull request. It comes after the run, so a forge that is down fails none. */
export async function postReport(
  services: Services,
  { ownerId: runId, data, tries }: Job,
): Promise<JobResult> {
  // A batch has none, since each of its items has its own.
  const thread = data as Thread | null;
  try {
    const root = asSourced(await loadRun(services.db, runId));
    // The run that continues this one posts the result.
    if (root.continuedInRunId) return { next: 'done' };
    const forge = await forgeOf(services, root);
    if (forge && root.type === 'batch') await reportItems(services, root, forge);
    else if (forge && thread) {
      const work = asSourced(await workBehind(services.db, root));
      const text = describeResult(root, await summarizeWork(services, work === root ? [root] : [work, root]));
      await commentOnce(forge, thread, marker('result', runId), text);
    }
  } catch (error) {
    if (!(error instanceof ForgeError || error instanceof RunFault)) throw error;
    if (error instanceof ForgeError && error.isTemporary && tries < MAX_TRIES) return { next: 'retry' };
    const text = `The result could not be posted${thread ? ` on #${thread.number}` : ''}. ${error.message}`;
    await appendOnce(services.db, runId, 'not-reported', [{ type: 'notice', text }]);
  }
  return { next: 'done' };
}
