import type { Message } from '../../domain/channel/message';
import { approvalMessage, runListMessage, runMessage } from '../../domain/channel/run-messages';
import type { Scope } from '../../domain/common/shapes';
import { RunQuery } from '../../domain/run/run';
import { loadRuns, selectRuns } from '../../store/runs';
import { reportOn } from '../notifications/compose';
import type { Services } from '../services';
import { findRun } from './lookup';

export async function listLatest({ db, settings }: Services, scope: Scope): Promise<Message> {
  const roots = RunQuery.parse({ parentRunId: 'none' });
  const unfinished = await selectRuns(db, scope, {
    ...roots,
    limit: 15,
    status: ['queued', 'running', 'waiting'],
  });
  const finished = await selectRuns(db, scope, {
    ...roots,
    limit: 5,
    status: ['succeeded', 'failed', 'cancelled'],
  });
  return runListMessage([...unfinished.items, ...finished.items], settings.publicUrl);
}

/** A run that waits for a person is shown as that approval, with its buttons. */
export async function showRun(services: Services, scope: Scope, typed: string): Promise<Message> {
  const { id, rootRunId } = await findRun(services.db, scope, typed);
  const waiting = await loadRuns(services.db, { rootRunId, kind: 'human', status: 'waiting' });
  const approval = waiting.find((run) => run.id === id || run.ancestorIds.includes(id));
  const report = await reportOn(services, scope, approval?.id ?? id);
  return approval ? approvalMessage(report) : runMessage(report);
}
