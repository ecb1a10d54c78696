// Where a node stands in a workflow. A lineage is the groups from the root down, and a path is their names.
import { branchOf } from './branching';
import {
  bodyOf,
  dependentsAmong,
  type GroupNode,
  hasBranches,
  isHelperId,
  type Node,
  ON_CONFLICT,
  PICK,
  VERIFY,
} from './definition';
import { inOrderOfNeeds, withNeeds } from './needs';

export function childNamed(group: GroupNode, name: string): Node | undefined {
  if (!hasBranches(group)) return bodyOf(group).find((node) => node.name === name);
  const { pick, onConflict, each, parallel } = group;
  if (name === PICK) return typeof pick === 'object' ? (pick.human ?? pick.judge) : undefined;
  if (name === ON_CONFLICT) return onConflict;
  // A recheck takes its commands from the run that passed.
  if (name === VERIFY) return { kind: 'gate', name, routes: [], prove: true };
  if (isHelperId(name)) return undefined;
  return each === undefined ? parallel?.find((node) => node.name === name) : branchOf(group, name);
}

/** Whether a branch's run began on the work of the branch `other`: it needs that one, or was sent back on top of it. */
export function buildsOn(
  { parallel = [], each }: GroupNode,
  name: string,
  wasSentBack: boolean,
  other: string,
): boolean {
  if (each !== undefined) return wasSentBack && Number(other) < Number(name);
  const order = inOrderOfNeeds(dependentsAmong(parallel));
  const keys = order.map(({ key }) => key);
  const below = wasSentBack ? keys.slice(0, keys.indexOf(name)) : [...withNeeds(order, [name])];
  return name !== other && below.includes(other);
}

/** The nodes that a path leads through, below `group`. */
export function nodesAlong(group: Node | undefined, [name, ...rest]: string[]): Node[] {
  const node = group?.kind === 'workflow' && name !== undefined ? childNamed(group, name) : undefined;
  return node ? [node, ...nodesAlong(node, rest)] : [];
}

export function pathOf(lineage: Node[]): string[] {
  return lineage.slice(1).map(({ name }) => name);
}

export function isWithin(path: string[], outer: string[]): boolean {
  return outer.every((name, depth) => name === path[depth]);
}

/** As a file would be named from a folder: `test`, `checks/test` or `../test`. */
export function relativeName(from: string[], path: string[]): string {
  const parting = from.findIndex((name, depth) => name !== path[depth]);
  const shared = parting < 0 ? from.length : parting;
  return [...from.slice(shared).map(() => '..'), ...path.slice(shared)].join('/');
}

/** Tells apart the uses of workflows, each of which has names of its own. */
export function scopeOf(lineage: GroupNode[]): string {
  const top = lineage.findLastIndex((group) => group.used && !hasBranches(group));
  return pathOf(lineage.slice(0, top + 1)).join('/');
}
