// What the queue is told of a new run: its priority, and whether it is background work.
import { isItemVisit, type StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { hasBegun } from '../../store/queue';
import type { NewRun } from '../../store/runs';

type Urgency = Pick<StoredRun, 'priority' | 'isUnattended'>;

export async function urgencyOfChild(
  tx: Db,
  parent: StoredRun,
  child: Pick<NewRun, 'spec' | 'visit'>,
): Promise<Urgency> {
  const isUnattended =
    parent.isBackground ||
    (isItemVisit(child) ? child.visit === 1 : parent.isUnattended && !(await hasBegun(tx, parent.id)));
  return { priority: parent.priority, isUnattended };
}
