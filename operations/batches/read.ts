import type { Batch } from '../../domain/batch/batch';
import { unresolvedLines } from '../../domain/batch/mending';
import type { BatchRows } from '../../domain/batch/rows';
import { type ItemStanding, viewOf } from '../../domain/batch/view';
import { pick } from '../../domain/common/pick';
import { conflict } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { findingsOfProof } from '../../domain/proof/findings';
import { ProofOutput } from '../../domain/proof/output';
import { defaultLines } from '../../domain/receipt/wording';
import { selectVisitResults } from '../../store/batch-items';
import { selectBatchRows } from '../../store/batches';
import type { Db } from '../../store/database';
import { readLogState } from '../../store/events';
import { selectTakenDefaults } from '../../store/today';
import type { Services } from '../services';

export type { ItemStanding };

export async function getBatch({ db }: Services, scope: Scope, runId: string): Promise<Batch> {
  // Refuses a run of another workspace.
  await readLogState(db, scope, runId);
  return readBatch(db, runId);
}

export async function readBatch(db: Db, batchId: string): Promise<Batch> {
  const { items, ...batch } = viewOf(await readRows(db, batchId));
  const results = await selectVisitResults(
    db,
    items.flatMap(({ runId }) => runId ?? []),
  );
  const taken = await selectTakenDefaults(db, [batchId]);
  return {
    ...batch,
    items: items.map((item) => {
      const { output, changes, unresolved } = results.get(item.runId ?? '') ?? {};
      const proof = ProofOutput.safeParse(output).data;
      const defaults = taken.filter(({ key }) => key === item.key);
      return {
        ...item,
        changes: changes ? pick(changes, 'files', 'additions', 'deletions') : null,
        findings: [
          ...unresolvedLines(unresolved ?? []),
          ...defaultLines({ defaults }),
          ...(proof ? findingsOfProof(proof) : []),
        ],
      };
    }),
  };
}

export async function readItems(db: Db, batchId: string): Promise<ItemStanding[]> {
  return viewOf(await readRows(db, batchId)).items;
}

export async function readRows(db: Db, batchId: string): Promise<BatchRows> {
  const rows = await selectBatchRows(db, batchId);
  if (!rows) throw conflict('This run is no batch.');
  return rows;
}
