import { patched } from './common';
import { DEFAULT_LIMITS } from './limits';
import type { Project } from './project';
import { type Overrides, SandboxSpec, type SourceSpec } from './spec';
import type { TaskDefinition } from './task';

export function freezeSpec(project: Project, task: TaskDefinition): SandboxSpec {
  return SandboxSpec.parse({
    ...project,
    ...task,
    type: 'sandbox',
    limits: patched(DEFAULT_LIMITS, task.limits),
  });
}

export function replaySpec(
  spec: SandboxSpec,
  originCommit: string | null,
  overrides: Overrides = {},
): SandboxSpec {
  const limits = patched(spec.limits, overrides.limits ?? {});
  return {
    ...patched<SandboxSpec>(spec, { ...overrides, limits }),
    ...replaySource(spec, originCommit, overrides),
  };
}

/** A replay starts from the very commit that its original did, unless an override names another source. */
export function replaySource(
  spec: SourceSpec,
  originCommit: string | null,
  { ref, snapshotId }: Overrides,
): Pick<SourceSpec, 'ref' | 'snapshotId'> {
  if (ref !== undefined || snapshotId !== undefined) {
    return { ref: ref ?? null, snapshotId: snapshotId ?? null };
  }
  return { ref: spec.snapshotId ? null : (originCommit ?? spec.ref), snapshotId: spec.snapshotId };
}
