// What the branches of a pick are called.
import { shorten } from '../common/text';
import type { Run } from './run';
import type { Candidate, RunSpec } from './spec';
import { commitLeftBy, type NodeRun } from './stored';

const MAX_NAME_LENGTH = 24;

/** The item of a branch of `each`, if it is plain enough to name the branch. */
export function itemOf({ input: { item } }: Pick<Run, 'input'>): string | undefined {
  return typeof item === 'string' || typeof item === 'number' ? String(item) : undefined;
}

export function nameOfBranch(branch: Pick<Run, 'input'>): string | undefined {
  return shorten(itemOf(branch)?.replace(/\s+/g, ' ').trim() ?? '', MAX_NAME_LENGTH) || undefined;
}

/** A branch of `each` has only a number for a key, so it is named after its item if the items differ. */
export function candidatesOf(branches: NodeRun[]): Candidate[] {
  const areDistinct =
    new Set(branches.map((run) => nameOfBranch(run) ?? run.nodeId)).size === branches.length;
  return branches.map((run) => ({
    key: run.nodeId,
    name: areDistinct ? nameOfBranch(run) : undefined,
    runId: run.id,
    commit: commitLeftBy(run),
  }));
}

/** A choice or an outcome as people read it. */
export function nameOfChoice(spec: RunSpec, choice: string): string {
  const candidates = spec.type === 'human' ? spec.candidates : undefined;
  return candidates?.find(({ key }) => key === choice)?.name ?? choice;
}

export function nameOfOutcome({ spec, outcome }: Pick<Run, 'spec' | 'outcome'>): string | null {
  return outcome && nameOfChoice(spec, outcome);
}
