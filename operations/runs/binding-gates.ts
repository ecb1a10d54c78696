import type { GroupRun } from '../../domain/run/stored';
import { bindingGates, type Demand, type Gate, gatesPassed } from '../../domain/workflow/binding';
import { selectGatesAndGroups } from '../../store/children';
import type { Db } from '../../store/database';

/** The `run` gates that have passed in a tree, and must hold on `commit` too. `lineage` starts at the root. */
export async function loadBindingGates(
  db: Db,
  lineage: GroupRun[],
  demands: Demand[],
  commit: string,
): Promise<Gate[]> {
  const [root] = lineage;
  if (!root || demands.length === 0) return [];
  const groupIds = lineage.map(({ id }) => id);
  const gates = gatesPassed(root.spec.node, await selectGatesAndGroups(db, root.id), groupIds);
  return bindingGates(gates, demands, commit);
}
