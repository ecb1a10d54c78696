// The rows by which something is asked of one item. The caller holds the tree's lock.
import type { ItemChanges } from '../../domain/batch/item-actions';
import { pick } from '../../domain/common/pick';
import { conflict } from '../../domain/common/refusal';
import { NO_CHANGES } from '../../domain/run/run';
import { isModelWork } from '../../domain/run/spec';
import { SUCCEEDED } from '../../domain/run/status';
import { commitLeftBy, type NodeRun, type StoredRun } from '../../domain/run/stored';
import type { SentBack } from '../../domain/workflow/combination';
import { findLastVisit, loadItemRows } from '../../store/batch-items';
import type { Db } from '../../store/database';
import { endRun } from '../runs/lifecycle';
import { Copier } from '../workflows/copier';
import { createChild } from '../workflows/create-child';
import { agentToSendBack } from '../workflows/sent-back';
import { type Batch, enterItem, itemOf, type ItemStart, placeAfter } from './enter-item';

/** Git's name for no commit. A choice is about none, and may be made before the batch has found its base. */
const NO_COMMIT = '0'.repeat(40);

export interface Choice {
  outcome: 'retry' | 'cancel';
  decidedBy: string;
  comment?: string;
  output?: ItemChanges;
}

export async function recordChoice(tx: Db, batch: Batch, key: string, choice: Choice): Promise<StoredRun> {
  const commit = batch.originCommit ?? NO_COMMIT;
  const { title } = itemOf(batch, key);
  const row = await createChild(tx, batch, {
    kind: 'human',
    ...placeAfter(key, await loadItemRows(tx, batch.id, key)),
    spec: {
      type: 'human',
      title,
      message: null,
      choices: [choice.outcome],
      approvers: null,
      timeoutSeconds: null,
    },
    ...{ originCommit: commit, baseCommit: commit, commit, changes: NO_CHANGES },
  });
  await endRun(tx, row, { ...SUCCEEDED, ...choice });
  return row;
}

/** The item is ready again with the work of that visit, whatever has become of it since. */
export async function reuseVisit(tx: Db, batch: Batch, visit: NodeRun): Promise<StoredRun> {
  const { attempt } = placeAfter(visit.nodeId, await loadItemRows(tx, batch.id, visit.nodeId));
  return new Copier(tx, batch, 'recheck').copy({ ...visit, attempt });
}

export type Reopening = Pick<SentBack, 'cause'> & Pick<ItemStart, 'feedback' | 'revision' | 'changes'>;

/** The item's agent goes on in its conversation, where it has left off. */
export async function reopenItem(
  tx: Db,
  batch: Batch,
  key: string,
  { cause, ...request }: Reopening,
): Promise<StoredRun> {
  const visit = await findLastVisit(tx, batch.id, key);
  const agent = visit && (await agentToSendBack(tx, visit));
  if (!agent) {
    throw conflict(`The agent of ${key} has not begun, so there is nothing to continue. Retry the item.`);
  }
  if (!isModelWork(agent.spec)) throw conflict(`${key} is a script, which reads no messages.`);

  // A visit that ended early has not taken up the work that it was sent back with, or resolved its conflicts.
  const open = visit.status === 'succeeded' ? undefined : visit.input.sentBack;
  const left = commitLeftBy(visit);
  const commit = open && left === visit.baseCommit ? open.commit : left;
  const sentBack = { cause, commit, conflicts: open?.conflicts ?? [] };
  return enterItem(tx, batch, key, { ...startLike(visit), ...request, sentBack });
}

export function startLike(visit: NodeRun & StoredRun<'workflow'>): ItemStart {
  return { ...pick(visit, 'originCommit', 'baseCommit'), mayFail: visit.spec.batchItem?.mayFail ?? [] };
}
