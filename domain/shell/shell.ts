// A shell is a run in whose sandbox a person has a terminal.
import { z } from 'zod';
import { AgentSettings } from '../agent/agent';
import { patched } from '../common/shapes';
import { shorten } from '../common/text';
import type { Project } from '../project/project';
import { freezeSpec } from '../run/derive-spec';
import { SandboxSpec } from '../run/spec';
import type { SourcedRun } from '../run/stored';
import { DEFAULT_LIMITS, Limits } from '../sandbox/limits';
import { MAX_TITLE_LENGTH, TASK_DEFAULTS } from '../task/task';

export const ShellInput = z.strictObject({ limits: Limits.partial().optional() }).meta({ id: 'ShellInput' });
export type ShellInput = z.infer<typeof ShellInput>;

export const ProjectShellInput = ShellInput.extend({ ref: AgentSettings.shape.ref.optional() }).meta({
  id: 'ProjectShellInput',
});
export type ProjectShellInput = z.infer<typeof ProjectShellInput>;

export const ShellBytes = z.strictObject({ data: z.base64().default('') }).meta({ id: 'ShellBytes' });

/** The agent `command` is given no model and no key. The prompt is only for display: nothing runs it. */
const SHELL = { ...TASK_DEFAULTS, agent: 'command', prompt: 'bash' } as const;

export function shellOnProject(
  project: Project,
  { ref = null, limits = {} }: ProjectShellInput,
): SandboxSpec {
  return freezeSpec(project, { ...SHELL, title: titleFor(project.name), ref, limits }, null);
}

/** Has the run's source, setup, services, variables and size. It has no issue, on which its end would be reported. */
export function shellOnRun({ spec, title }: SourcedRun, project: Project, input: ShellInput): SandboxSpec {
  const own = spec.type === 'sandbox' ? spec : undefined;
  const { timeoutSeconds, idleSeconds } = DEFAULT_LIMITS;
  const { readOnly, outputSchema, protect, merge, candidates, ...inherited } = SandboxSpec.parse({
    ...spec,
    ...SHELL,
    type: 'sandbox',
    title: titleFor(title),
    ref: spec.ref,
    snapshotId: spec.snapshotId,
    attachmentIds: 'attachmentIds' in spec ? (spec.attachmentIds ?? []) : [],
    credential: project.repoUrl === spec.repoUrl ? project.credential : spec.credential,
    limits: patched({ ...DEFAULT_LIMITS, ...own?.limits, timeoutSeconds, idleSeconds }, input.limits ?? {}),
    profile: null,
  });
  return { ...inherited, env: { ...own?.profile?.env, ...own?.env } };
}

function titleFor(name: string): string {
  return shorten(`Shell: ${name.replace(/^Shell: /, '')}`, MAX_TITLE_LENGTH);
}
