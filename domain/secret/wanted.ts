// The secrets that a run will ask for, as far as that is known before it begins.
import type { AgentName } from '../agent/agent';
import { providerOf, usualSecretsOf } from '../agent/choice';
import type { Profile } from '../agent/profile';
import { isSignIn, type Provider } from '../agent/provider';
import { type SandboxSettings, secretsHandedTo } from '../run/derive-spec';
import type { RunSpec, WorkflowSpec } from '../run/spec';
import { linkedNodes, type Node } from '../workflow/definition';
import { isTemplate } from '../workflow/expression';

export type Destination =
  | { kind: 'sandbox'; acceptedAt?: Date; title?: string }
  | { kind: 'provider'; provider: Provider }
  | { kind: 'server'; address: string };

interface Need {
  /** Any one of these will do. */
  names: string[];
  destination: Destination;
  use: string;
}

interface Step extends SandboxSettings {
  step: string;
  /** Undefined if it uses no model, or if an expression will decide which. */
  key?: Need;
}

export function secretsNeededBy(spec: RunSpec, profiles: Profile[]): (Need & { step: string })[] {
  const ofSteps = stepsOf(spec, profiles).flatMap((each) =>
    needsOf(each).map((need) => ({ ...need, step: each.step })),
  );
  // Work on an upload need not reach the repository.
  if (!('repoUrl' in spec) || spec.snapshotId || !spec.credential || !('secret' in spec.credential)) {
    return ofSteps;
  }
  const destination = { kind: 'server', address: spec.repoUrl } as const;
  const use = 'to reach the repository';
  return [{ names: [spec.credential.secret], destination, use, step: 'the run' }, ...ofSteps];
}

/** The names of those that would enter a sandbox. */
export function secretsWantedBy(spec: RunSpec, profiles: Profile[]): { secret: string }[] {
  return secretsNeededBy(spec, profiles)
    .filter(({ destination }) => destination.kind === 'sandbox')
    .flatMap(({ names }) => names.map((secret) => ({ secret })));
}

/** An agent signs in to a subscription by itself, so that token enters the sandbox. */
export function keyFor(agent: AgentName, provider: Provider, credential?: string | null): Need {
  const names = credential ? [credential] : usualSecretsOf(agent, provider);
  return isSignIn(provider)
    ? { names, destination: { kind: 'sandbox' }, use: `to sign in to ${provider}` }
    : { names, destination: { kind: 'provider', provider }, use: 'as its model key' };
}

function needsOf(step: Step): Need[] {
  return [
    ...secretsHandedTo(step).map(({ secret, use }): Need => ({
      names: [secret],
      destination: { kind: 'sandbox' },
      use,
    })),
    ...(step.key ? [step.key] : []),
  ];
}

function stepsOf(spec: RunSpec, profiles: Profile[]): Step[] {
  if (spec.type === 'sandbox') {
    const provider = providerOf(spec);
    const key = provider ? keyFor(spec.agent, provider, spec.profile?.credential) : undefined;
    return [{ ...spec, step: `the task "${spec.title}"`, key }];
  }
  if (spec.type === 'batch') {
    return spec.items.map(({ key, overrides }) => {
      const profile = profiles.find(({ id }) => id === overrides.profileId) ?? null;
      return { step: `the item ${key}`, profile, key: keyOf(overrides, profile), services: spec.services };
    });
  }
  if (spec.type !== 'workflow') return [];
  return linkedNodes([spec.node]).flatMap((node) => stepOf(node, spec, profiles) ?? []);
}

/** A profile that an expression names is not known yet. */
function stepOf(node: Node, spec: WorkflowSpec, profiles: Profile[]): Step | undefined {
  if (node.kind !== 'agent' && (node.kind !== 'gate' || (node.run ?? node.prove) === undefined)) {
    return undefined;
  }
  const sandbox = {
    step: `the node ${node.name}`,
    env: node.env,
    services: { ...spec.services, ...node.services },
  };
  const own = (node.kind === 'agent' && profiles.find(({ name }) => name === node.profile)) || null;
  if (node.kind !== 'agent' || (node.agent ?? own?.agent) === 'command') {
    return { ...sandbox, profile: own };
  }
  const { profileId, agent, model } = spec.overrides ?? {};
  const override = profiles.find(({ id }) => id === profileId);
  const profile = override ?? own;
  const isOpen = Boolean(agent ?? model) || [node.agent, node.model, node.profile].some(isTemplate);
  const isSettledByProfile = Boolean(profile?.credential) || isSignIn(profile?.provider);
  if (isOpen && !isSettledByProfile) return { ...sandbox, profile };
  return { ...sandbox, profile, key: keyOf(isOpen || override ? {} : node, profile) };
}

/** A profile's own key stays with the profile's provider, whatever the step names. */
function keyOf(step: { agent?: string; model?: string | null }, profile: Profile | null): Need | undefined {
  const own = profile?.credential ? {} : step;
  const agent = (own.agent ?? profile?.agent ?? 'claude') as AgentName;
  const model = own.model ?? profile?.model ?? null;
  const provider = providerOf({ agent, model, reasoning: null, budget: {}, profile });
  return provider ? keyFor(agent, provider, profile?.credential) : undefined;
}
