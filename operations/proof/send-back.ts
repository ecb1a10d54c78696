import type { StoredRun } from '../../domain/run/stored';
import { ownRouteOf } from '../../domain/workflow/definition';
import { childNamed } from '../../domain/workflow/lineage';
import type { Db } from '../../store/database';
import { loadRun, loadRuns } from '../../store/runs';

/**
 * Whether a proof that has passed with warnings takes its `findings` route. It does so once before a person is asked,
 * and only to a node with a visit left: a warning must not fail work that has passed.
 */
export async function sendsFindingsBack(
  db: Db,
  { parentRunId, nodeId, input, spec }: StoredRun<'proof'>,
): Promise<boolean> {
  if (input.recheck ?? spec.onlyVerifies) return false;
  const parent = await loadRun(db, parentRunId);
  if (parent.type !== 'workflow') return false;
  const body = parent.spec.node;
  const gate = childNamed(body, nodeId);
  const route = gate && ownRouteOf(gate, 'findings');
  const target = route && childNamed(body, route);
  if (!target) return false;

  const steps = await loadRuns(db, {
    parentRunId,
    OR: [{ kind: 'human' }, { nodeId: { in: [nodeId, route] } }],
  });
  const visits = steps.findLast((step) => step.nodeId === route)?.visit ?? 0;
  const sincePerson = steps.slice(steps.findLastIndex(({ kind }) => kind === 'human') + 1);
  const wasSentBack = sincePerson.some((step) => step.nodeId === nodeId && step.outcome === 'findings');
  return !wasSentBack && visits < (target.maxVisits ?? Infinity);
}
