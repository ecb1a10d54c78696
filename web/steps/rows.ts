import type { RunTree } from '../../domain/run/tree';

export interface StepRow {
  step: RunTree;
  depth: number;
  /** Undefined for a step without children. */
  isOpen?: boolean;
}

export function rowsOf(step: RunTree, closed: ReadonlySet<string>, depth = 0): StepRow[] {
  const isOpen = step.children.length > 0 ? !closed.has(step.id) : undefined;
  const below = isOpen ? step.children.flatMap((child) => rowsOf(child, closed, depth + 1)) : [];
  return [{ step, depth, isOpen }, ...below];
}
