// The settings that name a secret, and so stop working without it.
import { z } from 'zod';
import type { Profile } from '../agent/profile';
import { DEFAULT_SECRETS } from '../agent/provider';
import type { Project } from '../project/project';
import { secretsHandedTo } from '../run/derive-spec';
import { allNodes, type Definition } from '../workflow/definition';

export const SecretUse = z
  .object({
    kind: z.enum(['provider', 'project', 'profile', 'workflow']),
    name: z.string(),
    use: z.string().describe('What for, in words'),
  })
  .meta({ id: 'SecretUse' });
export type SecretUse = z.infer<typeof SecretUse>;

interface WorkspaceSettings {
  secrets: { name: string }[];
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
  const firstStored = (names: string[]): string | undefined =>
    names.find((name) => secrets.some((stored) => stored.name === name));
  return [
    ...Object.entries(DEFAULT_SECRETS).flatMap(([provider, names]) =>
      usesBy('provider', provider, [
        { secret: firstStored(names), use: 'as the key of agents whose profile names none' },
      ]),
    ),
    ...projects.flatMap((project) => usesBy('project', project.name, namedByProject(project))),
    ...profiles.flatMap((profile) => usesBy('profile', profile.name, namedByProfile(profile))),
    ...workflows.flatMap((workflow) => usesBy('workflow', workflow.name, namedByWorkflow(workflow))),
  ];
}

export function describeUse({ kind, name, use }: SecretUse): string {
  return `The ${kind} ${name}, ${use}`;
}

interface NamedSecret {
  secret: string | null | undefined;
  use: string;
}

function namedByProject({ credential, forge, services, allowedSecrets }: Project): NamedSecret[] {
  return [
    { secret: credential?.secret, use: 'to reach its repository' },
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
