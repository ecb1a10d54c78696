// Once a batch has ended, its items are free for others: its restart, or the next night's batch.
import type { Entry } from '../../domain/batch/backlog';
import type { StoredRun } from '../../domain/run/stored';
import { findRestart } from '../../store/batch-items';
import type { Db } from '../../store/database';
import { readProject } from '../../store/projects';
import { skipWorkInHand } from '../handover/in-hand';
import { type Batch, itemOf } from './enter-item';
import type { ItemStanding } from './read';

/** By key, where those items are that the batch may not go on with. One in an open pull request stays its own. */
export async function findTakenUp(tx: Db, batch: Batch, items: ItemStanding[]): Promise<Map<string, string>> {
  const free = items.filter(({ state, pullRequest }) => state !== 'landed' && pullRequest?.state !== 'open');
  const entries: Omit<Entry, 'path' | 'own'>[] = free.map(({ key }) => itemOf(batch, key));
  const project = await readProject(tx, batch, batch.projectId);
  const restart = await findRestart(tx, batch);
  return new Map(
    (await skipWorkInHand(tx, project, entries)).flatMap(({ key, skip }) => {
      const reason = (restart && whereIn(restart, key)) ?? skip?.reason;
      return reason ? [[key, reason] as const] : [];
    }),
  );
}

function whereIn({ id, spec }: StoredRun, key: string): string | undefined {
  if (spec.type !== 'batch') return 'The batch was restarted, and that run has been deleted.';
  return spec.items.some((item) => item.key === key) ? `The batch's restart, run ${id}, has it.` : undefined;
}
