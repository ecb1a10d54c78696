import { checkChoice, chooseAgent, switchProfile } from '../agent/choice';
import { changedBudget } from '../usage/budget';
import { patched } from '../common/shapes';
import { secretsIn, type Variables } from '../sandbox/environment';
import type { Profile } from '../agent/profile';
import type { Project } from '../project/project';
import type { FollowUpInput } from './requests';
import { type Overrides, SandboxSpec, type SourceSpec } from './spec';
import type { TaskDefinition } from '../task/task';

export function freezeSpec(project: Project, task: TaskDefinition, profile: Profile | null): SandboxSpec {
  return SandboxSpec.parse({ ...project, ...task, ...chooseAgent(task, profile), type: 'sandbox' });
}

/** `profile` is the one that the overrides name. */
export function overridden(
  spec: SandboxSpec,
  { profileId, ...overrides }: Overrides,
  profile: Profile | null,
): SandboxSpec {
  const base = profile ? switchProfile(spec, profile) : spec;
  // One agent's model is seldom another's.
  const model = overrides.agent && overrides.agent !== base.agent ? null : base.model;
  return checkChoice(
    patched<SandboxSpec>(
      { ...base, model },
      {
        ...overrides,
        limits: patched(base.limits, overrides.limits ?? {}),
        budget: changedBudget(base.budget, overrides.budget),
      },
    ),
  );
}

/** The same agent, without the settings that only a node has. */
export function followUpSpec(
  previous: SandboxSpec,
  project: Project,
  { prompt, budget }: FollowUpInput,
): SandboxSpec {
  const { readOnly, outputSchema, protect, merge, candidates, ...spec } = previous;
  return checkChoice({
    ...spec,
    prompt,
    budget: changedBudget(spec.budget, budget),
    ...presentSetup(spec, project),
  });
}

/** A follow-up takes the project's present setup, which may have been mended. */
export function presentSetup(
  spec: SourceSpec,
  project: Project,
): Pick<SourceSpec, 'image' | 'setup' | 'services' | 'credential'> {
  return {
    image: project.image,
    setup: project.setup,
    services: { ...spec.services, ...project.services },
    credential: project.repoUrl === spec.repoUrl ? project.credential : spec.credential,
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

export type SandboxSettings = Pick<SandboxSpec, 'env' | 'profile' | 'services'>;

export interface HandedSecret {
  secret: string;
  use: string;
}

/** The secrets that enter the run's sandbox as variables or headers. */
export function secretsHandedTo({ env, profile, services }: SandboxSettings): HandedSecret[] {
  const usedBy = (user: string, variables?: Variables): HandedSecret[] =>
    secretsIn(variables).map((secret) => ({ secret, use: `for ${user}` }));
  return [
    ...Object.entries({ ...profile?.env, ...env }).flatMap(([name, value]) =>
      typeof value === 'string' ? [] : { secret: value.secret, use: `as $${name}` },
    ),
    ...Object.entries(profile?.mcpServers ?? {}).flatMap(([name, server]) =>
      usedBy(`the MCP server ${name}`, 'url' in server ? server.headers : server.env),
    ),
    ...Object.entries(services).flatMap(([name, service]) => usedBy(`the service ${name}`, service.env)),
  ];
}
