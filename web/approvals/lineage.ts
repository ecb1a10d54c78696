// Where an approval stands in its workflow run, and which steps led to it.
import { shorten } from '../../domain/common/text';
import { itemOf } from '../../domain/run/candidates';
import type { RunTree } from '../../domain/run/tree';
import { hasBranches } from '../../domain/workflow/definition';
import type { Cost } from '../format';

const MAX_BRANCH_NAME_LENGTH = 100;

/** The steps from the root down to this one. Undefined if the tree was read before the step began. */
export function lineageOf(tree: RunTree, id: string): RunTree[] | undefined {
  if (tree.id === id) return [tree];
  const below = tree.children.map((child) => lineageOf(child, id)).find(Boolean);
  return below && [tree, ...below];
}

/** The latest attempt of each step that led to the last one. */
export function stepsBefore(lineage: RunTree[]): RunTree[] {
  return attemptsBefore(lineage).flatMap((children) => lastAttemptsIn({ children }));
}

/** What the steps that led to the last one have cost, in all their attempts. */
export function costBefore(lineage: RunTree[]): Cost {
  const attempts = attemptsBefore(lineage).flat();
  const sumOf = (figure: keyof Cost): number => attempts.reduce((sum, run) => sum + run[figure], 0);
  return { totalCostUsd: sumOf('totalCostUsd'), unpricedRuns: sumOf('unpricedRuns') };
}

/** For each level. Parallel branches do not depend on each other, so only the earlier steps of sequences count. */
function attemptsBefore(lineage: RunTree[]): RunTree[][] {
  return lineage.map((step, depth) => {
    const reached = step.children.findIndex((child) => child === lineage[depth + 1]);
    return runsBranches(step) ? [] : step.children.slice(0, reached);
  });
}

export function lastAttemptsIn({ children }: Pick<RunTree, 'children'>): RunTree[] {
  return [...new Map(children.map((child) => [child.nodeId, child])).values()];
}

/** The last step's title, after the branches that it is in. */
export function nameOfLast(lineage: RunTree[]): string {
  return lineage
    .filter((_, depth) => depth === lineage.length - 1 || runsBranches(lineage[depth - 1]))
    .map((step) => shorten(itemOf(step) ?? step.title, MAX_BRANCH_NAME_LENGTH))
    .join(' / ');
}

function runsBranches(step?: RunTree): boolean {
  return step?.spec.type === 'workflow' && hasBranches(step.spec.node);
}
