import type { SandboxRun } from './stored';

/** Whether its checkout is half merged as it begins: with another branch of its workflow, or with a base that has moved. */
export function beginsInMerge({ spec, input }: SandboxRun): boolean {
  return Boolean(spec.merge ?? input.feedback?.mergesBase);
}
