import { type GroupRun, nodesOf } from '../../domain/run/stored';
import { bodyOf, hasBranches, type Node } from '../../domain/workflow/definition';
import { Evaluator, type Variables } from '../../domain/workflow/expression';
import type { NodeContext } from '../../domain/workflow/node-settings';
import { type NodeResult, selectResults } from '../../store/children';
import type { Db } from '../../store/database';
import { loadProfiles } from '../../store/profiles';

const NOT_VISITED: NodeResult = {
  outcome: null,
  output: null,
  commit: null,
  visits: 0,
  comment: null,
  exitCode: null,
};

/** What the settings of some of a group's nodes are worked out from. `lineage` is that group and those above it, the root first. */
export async function contextIn(
  db: Db,
  lineage: GroupRun[],
  group: GroupRun,
  nodes: Node[],
): Promise<Omit<NodeContext, 'visits'>> {
  return {
    parent: group.spec,
    originCommit: group.originCommit,
    groups: nodesOf(lineage),
    evaluate: new Evaluator(await variablesIn(db, lineage)),
    profiles: nodes.some(({ kind }) => kind === 'agent') ? await loadProfiles(db, group) : [],
  };
}

async function variablesIn(db: Db, lineage: GroupRun[]): Promise<Variables> {
  // A used workflow sees nothing of its user.
  const visible = lineage.slice(lineage.findLastIndex(({ spec }) => spec.workflow));
  const [top] = visible;

  const nodes: Record<string, NodeResult> = {};
  for (const { id, spec } of visible.filter((group) => !hasBranches(group.spec.node))) {
    const results = await selectResults(db, id);
    for (const { name } of bodyOf(spec.node)) nodes[name] = results.get(name) ?? NOT_VISITED;
  }

  return {
    nodes,
    inputs: top?.input.inputs,
    item: visible.slice(1).findLast(({ input }) => 'item' in input)?.input.item,
    ...(top &&
      !top.parentRunId && {
        trigger: { ...top.triggerContext, kind: top.triggerKind },
        issue: top.input.issue ?? top.spec.issue,
      }),
  };
}
