// A finished batch stays as it is. Its successor has the same rows, reused, and goes on from them.
import { refuseIfArchived } from '../../domain/common/archiving';
import { presentSetup } from '../../domain/run/derive-spec';
import type { BatchSpec } from '../../domain/run/spec';
import type { NodeRun } from '../../domain/run/stored';
import { loadChildren } from '../../store/children';
import type { Db } from '../../store/database';
import { readProject } from '../../store/projects';
import type { PlannedRun } from '../../store/runs';
import { refuseIfPruned } from '../runs/retention';
import { Copier } from '../workflows/copier';
import type { Batch } from './enter-item';

export async function planSuccessor(
  tx: Db,
  batch: Batch,
  changes: Partial<BatchSpec> = {},
): Promise<PlannedRun> {
  const { id, projectId, attempt, spec, priority } = batch;
  refuseIfPruned(batch);
  const project = await readProject(tx, batch, projectId);
  refuseIfArchived('project', project);
  return {
    kind: 'workflow',
    projectId,
    attempt: attempt + 1,
    spec: { ...spec, ...presentSetup(spec, project), readyBy: null, ...changes },
    followUpOfRunId: id,
    priority,
  };
}

export async function takeOver(tx: Db, successor: Batch, batch: Batch): Promise<void> {
  const copier = new Copier(tx, successor, 'replay');
  const attempts = new Map<string, number>();
  for (const row of lastingRows(batch, await loadChildren(tx, batch.id))) {
    const attempt = (attempts.get(row.nodeId) ?? 0) + 1;
    attempts.set(row.nodeId, attempt);
    await copier.copy({ ...row, attempt });
  }
}

/** A round that never arrived is begun again: its failure would end the successor too, and its approval may have been withdrawn by a cancel. */
function lastingRows({ spec }: Batch, rows: NodeRun[]): NodeRun[] {
  const keys = new Set(spec.items.map(({ key }) => key));
  const arrived = rows.findLastIndex(({ outcome }) => outcome === 'published' || outcome === 'landed');
  const isRefusal = ({ outcome, failure }: NodeRun): boolean =>
    outcome === 'reject' || failure?.code === 'rejected';
  return rows.filter((row, index) => index <= arrived || keys.has(row.nodeId) || isRefusal(row));
}
