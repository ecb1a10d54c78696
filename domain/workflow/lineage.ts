// Where a node stands in a workflow. A lineage is the groups from the root down, and a path is their names.
import { branchOf } from './branching';
import { bodyOf, type GroupNode, hasBranches, type Node, ON_CONFLICT, PICK } from './definition';

export function childNamed(group: GroupNode, name: string): Node | undefined {
  if (!hasBranches(group)) return bodyOf(group).find((node) => node.name === name);
  const { pick, onConflict, each, parallel } = group;
  if (name === PICK) return typeof pick === 'object' ? (pick.human ?? pick.judge) : undefined;
  if (name === ON_CONFLICT) return onConflict;
  return each === undefined ? parallel?.find((node) => node.name === name) : branchOf(group, name);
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
