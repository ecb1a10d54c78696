import { bodyOf, type GroupNode, hasBranches, linkedNodes, type Node } from './definition';

/** Whether a gate that runs commands can follow, or run beside, the last group of a lineage. */
export function hasGateAfter(lineage: GroupNode[]): boolean {
  return lineage.some((group, depth) => {
    const inner = lineage[depth + 1];
    return inner && linkedNodes(nodesAfter(group, inner)).some(runsCommands);
  });
}

function nodesAfter(group: GroupNode, { name }: Node): Node[] {
  if (hasBranches(group)) return group.parallel?.filter((branch) => branch.name !== name) ?? [];
  const body = bodyOf(group);
  const targetsOf = ({ routes }: Node): Node[] =>
    body.filter((node) => routes.some(([, target]) => target === node.name));
  const reached = new Set(body.filter((node) => node.name === name).flatMap(targetsOf));
  for (const node of reached) {
    // What comes after an agent judges another commit.
    if (node.kind !== 'agent' || node.readOnly) for (const target of targetsOf(node)) reached.add(target);
  }
  return [...reached];
}

function runsCommands(node: Node): boolean {
  return node.kind === 'gate' && (node.run ?? node.prove) !== undefined;
}
