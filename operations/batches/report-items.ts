// Each issue whose item did not land is told why. A landing speaks for the others.
import type { ItemState } from '../../domain/batch/batch';
import { describeItemResult } from '../../domain/batch/item-result';
import type { BatchRows } from '../../domain/batch/rows';
import { isLost, standingsOf } from '../../domain/batch/standings';
import { ForgeError, type Thread } from '../../domain/forge/forge';
import { issueNumberIn } from '../../domain/forge/issue';
import { marker } from '../../domain/publishing/description';
import type { Forge } from '../../integrations/forges/forge';
import { loadItemRows } from '../../store/batch-items';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';
import { insertInterimReport } from '../../store/reports';
import { loadPredecessors } from '../../store/runs';
import { threadOf } from '../issues/thread';
import { commentOnce } from '../publishing/notice';
import type { Services } from '../services';
import type { Batch } from './enter-item';
import { readItems } from './read';

/** For a batch that has come to wait, as it may for days. */
export async function reportItemsSoFar(tx: Db, batchId: string, rows: BatchRows): Promise<void> {
  if (standingsOf(rows).some((item) => item.issue && willNotLand(item))) {
    await insertInterimReport(tx, batchId);
  }
}

function willNotLand({ state }: { state: ItemState }): boolean {
  return isLost({ state }) || state === 'unchanged';
}

/** Safe to repeat, also for a successor: a comment's marker names the state and the row that it tells of. */
export async function reportItems({ db, settings }: Services, batch: Batch, forge: Forge): Promise<void> {
  const items = await readItems(db, batch.id);
  const lost = new Set(items.filter(({ state }) => isLost({ state })).map(({ key }) => key));
  const first = (await loadPredecessors(db, batch)).at(-1) ?? batch;

  for (const item of items.filter(willNotLand)) {
    const rows = await loadItemRows(db, batch.id, item.key);
    // A successor leaves out what was never started, which its issue has been told already.
    const last = rows.findLast(({ kind, comment }) => kind !== 'human' || comment === null);
    const number = item.issue && issueNumberIn(forge.repository, item.issue);
    const thread: Thread | undefined =
      (last && threadOf(last.input)) ?? (number ? { kind: 'issue', number } : undefined);
    if (!thread) continue;

    const url = `${settings.publicUrl}/runs/${item.runId ?? batch.id}`;
    const text = describeItemResult({
      item,
      last,
      missing: item.needs.filter((key) => lost.has(key)),
      url,
    });
    const subject = last ? (last.reusedFromRunId ?? last.id) : first.id;
    await commentOnce(forge, thread, marker('item', item.key, item.state, subject), text).catch(
      async (error: unknown) => {
        // One issue that is locked or deleted must not keep the others from being told.
        if (!(error instanceof ForgeError) || error.isTemporary) throw error;
        const notice = `The result of ${item.key} could not be posted on #${thread.number}. ${error.message}`;
        await appendOnce(db, batch.id, `not-reported:${item.key}`, [{ type: 'notice', text: notice }]);
      },
    );
  }
}
