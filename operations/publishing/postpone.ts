// A forge's rate limit may last an hour. The run waits for that on a timer, and holds no slot meanwhile.
import { formatDuration } from '../../domain/run/figures';
import type { Wait } from '../../domain/run/orchestration';
import type { StoredRun } from '../../domain/run/stored';
import type { Database, Db } from '../../store/database';
import { appendNext } from '../../store/events';
import { findRetryTime, recordWait } from '../../store/publications';
import { lockRun } from '../../store/runs';
import { activateRun } from '../runs/lifecycle';

const MAX_WAITS = 3;
const MAX_WAIT_SECONDS = 3600;

/** A run can be woken before its time. */
export async function remainingWait(db: Db, run: StoredRun): Promise<Wait | undefined> {
  const waitMs = ((await findRetryTime(db, run.id))?.getTime() ?? 0) - Date.now();
  return waitMs > 0 ? { waitMs } : undefined;
}

/** Undefined if the run is to wait no more. */
export async function postpone(db: Database, { id }: StoredRun, seconds: number): Promise<Wait | undefined> {
  if (seconds > MAX_WAIT_SECONDS) return undefined;
  const waitMs = seconds * 1000;
  return db.$transaction(async (tx) => {
    const run = await lockRun(tx, id);
    if (run.finishedAt ?? run.cancelRequestedAt) return undefined;
    if (!(await recordWait(tx, id, new Date(Date.now() + waitMs), MAX_WAITS))) return undefined;

    const text = `The forge's rate limit has been reached. Publishing goes on in ${formatDuration(waitMs)}.`;
    await appendNext(tx, id, 'postponed', { type: 'notice', text });
    await activateRun(tx, run, 'waiting');
    return { waitMs };
  });
}
