import { setTimeout as delay } from 'node:timers/promises';
import { type Changes, HEARTBEAT_MS } from '../../domain/run/change';
import type { Scope } from '../../domain/common/shapes';
import { announceWorkspace, selectRunChanges } from '../../store/run-changes';
import type { Services } from '../services';

const BATCH_MS = 100;

/** Names what has changed in a workspace, in batches. It has no cursor, so it begins with "everything". */
export async function* followChanges({ db, runChanges }: Services, scope: Scope): AsyncGenerator<Changes> {
  let ids = new Set([scope.workspaceId]);
  const unsubscribe = runChanges.subscribeToAll((id = scope.workspaceId) => ids.add(id));
  try {
    for (let sentAt = 0; ; await delay(BATCH_MS)) {
      const isDue = Date.now() - sentAt >= HEARTBEAT_MS;
      if (ids.size === 0 && !isDue) continue;

      const batch = ids;
      ids = new Set();
      const everything = batch.delete(scope.workspaceId);
      const runs = await selectRunChanges(db, scope, [...batch]);
      // Other workspaces' changes do not show, even as empty messages.
      if (!everything && runs.length === 0 && !isDue) continue;
      sentAt = Date.now();
      yield { everything, runs };
    }
  } finally {
    unsubscribe();
  }
}

/** The change itself has been made, so a lost hint is no reason to fail. */
export async function announceChange({ db, log }: Services, scope: Scope): Promise<void> {
  await announceWorkspace(db, scope).catch((err: unknown) => log.warn({ err }, 'A change was not announced'));
}
