// The settings that name a secret, and so stop working without it.
import { z } from 'zod';
import { usualSecretsOf } from '../agent/choice';
import { CLOUDS } from '../agent/cloud';
import type { Profile } from '../agent/profile';
import { DEFAULT_SECRETS } from '../agent/provider';
import type { Project, ProjectSettings } from '../project/project';
import { secretsHandedTo } from '../run/derive-spec';
import { allNodes, type Definition } from '../workflow/definition';
import { chooseSecret } from './limits';
import type { Secret } from './secret';

export const SecretUse = z
  .object({
    kind: z.enum(['provider', 'project', 'profile', 'workflow']),
    name: z.string(),
    use: z.string().describe('What for, in words'),
    workspace: z.string().optional().describe("In an organisation's list: where the setting is"),
  })
  .meta({ id: 'SecretUse' });
export type SecretUse = z.infer<typeof SecretUse>;

export interface WorkspaceSettings {
  secrets: Pick<Secret, 'name' | 'shared' | 'cloud'>[];
  projects: Project[];
  profiles: Profile[];
  workflows: Definition[];
}

export function usesOf(
  secret: string,
  { secrets, projects, profiles, workflows }: WorkspaceSettings,
): SecretUse[] {
  const usesBy = (kind: SecretUse['kind'], name: string, named: NamedSecret[]): SecretUse[] =>
    named.filter((each) => each.secret === secret).map(({ use }) => ({ kind, name, use }));
  return [
    ...Object.entries(CLOUDS).flatMap(([cloud, { secret: usual, agent, provider }]) => {
      const chosen = chooseSecret(secrets, usualSecretsOf(agent, provider));
      const use = `as the key of ${agent} where its profile names none`;
      return chosen?.name === usual ? usesBy('provider', cloud, [{ secret: usual, use }]) : [];
    }),
    ...Object.entries(DEFAULT_SECRETS).flatMap(([provider, names]) =>
      usesBy('provider', provider, [
        { secret: chooseSecret(secrets, names)?.name, use: 'as the key of agents whose profile names none' },
      ]),
    ),
    ...projects.flatMap((project) => usesBy('project', project.name, namedByProject(project))),
    ...profiles.flatMap((profile) => usesBy('profile', profile.name, namedByProfile(profile))),
    ...workflows.flatMap((workflow) => usesBy('workflow', workflow.name, namedByWorkflow(workflow))),
  ];
}

export function describeUse({ kind, name, use, workspace }: SecretUse): string {
  return `The ${kind} ${name}${workspace ? ` in the workspace ${workspace}` : ''}, ${use}`;
}

export function secretsNamedBy(project: ProjectSettings): string[] {
  return namedByProject(project).flatMap(({ secret }) => secret ?? []);
}

interface NamedSecret {
  secret: string | null | undefined;
  use: string;
}

function namedByProject({ credential, forge, services, allowedSecrets }: ProjectSettings): NamedSecret[] {
  return [
    {
      secret: credential && 'secret' in credential ? credential.secret : null,
      use: 'to reach its repository',
    },
    { secret: forge?.secret, use: "for its forge's API" },
    ...secretsHandedTo({ profile: null, services }),
    ...allowedSecrets.map((secret) => ({ secret, use: "for its repository's own settings" })),
  ];
}

function namedByProfile(profile: Profile): NamedSecret[] {
  return [
    { secret: profile.credential, use: 'as its model key' },
    ...secretsHandedTo({ profile, services: {} }),
  ];
}

function namedByWorkflow({ nodes }: Definition): NamedSecret[] {
  return allNodes(nodes).flatMap(({ node }) => {
    if (node.kind !== 'agent' && node.kind !== 'gate') return [];
    const handed = secretsHandedTo({ env: node.env, profile: null, services: node.services ?? {} });
    return handed.map(({ secret, use }) => ({ secret, use: `${use} in the node ${node.name}` }));
  });
}
