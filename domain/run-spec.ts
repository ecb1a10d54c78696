import { patched } from './common';
import { DEFAULT_LIMITS } from './limits';
import type { Project } from './project';
import { type ReplayInput, type Run, RunSpec } from './run';
import type { TaskDefinition } from './task';

export function freezeSpec(project: Project, task: TaskDefinition): RunSpec {
  return RunSpec.parse({ ...project, ...task, limits: patched(DEFAULT_LIMITS, task.limits) });
}

/** A replay starts from the very commit that its original did, unless an override names another source. */
export function replaySpec(original: Run, overrides: ReplayInput['overrides'] = {}): RunSpec {
  const { spec, baseCommit } = original;
  const keepsSource = overrides.ref === undefined && overrides.snapshotId === undefined;
  const source = keepsSource
    ? { ref: spec.snapshotId ? null : (baseCommit ?? spec.ref) }
    : { ref: null, snapshotId: null };
  const limits = patched(spec.limits, overrides.limits ?? {});
  return patched<RunSpec>({ ...spec, ...source }, { ...overrides, limits });
}
