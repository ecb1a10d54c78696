// The secrets that a run would take into its sandboxes, as far as that is known before it begins.
import type { FrozenProfile, Profile } from '../agent/profile';
import { DEFAULT_SECRETS, isSignIn } from '../agent/provider';
import { type HandedSecret, type SandboxSettings, secretsHandedTo } from '../run/derive-spec';
import type { RunSpec, WorkflowSpec } from '../run/spec';
import { linkedNodes, type Node } from '../workflow/definition';

export interface WantedSecret extends HandedSecret {
  step: string;
}

export function secretsWantedBy(spec: RunSpec, profiles: Profile[]): WantedSecret[] {
  if (spec.type === 'sandbox') return wantedBy(`the task "${spec.title}"`, spec);
  if (spec.type === 'batch') {
    return spec.items.flatMap(({ key, overrides }) => {
      const profile = profiles.find(({ id }) => id === overrides.profileId) ?? null;
      return wantedBy(`the item ${key}`, { profile, services: spec.services });
    });
  }
  if (spec.type !== 'workflow') return [];
  return linkedNodes([spec.node]).flatMap((node) => {
    const sandbox = sandboxOf(node, spec, profiles);
    return sandbox ? wantedBy(`the node ${node.name}`, sandbox) : [];
  });
}

function wantedBy(step: string, sandbox: SandboxSettings): WantedSecret[] {
  return [...secretsHandedTo(sandbox), ...signInOf(sandbox.profile)].map((handed) => ({ ...handed, step }));
}

function signInOf(profile: FrozenProfile | null): HandedSecret[] {
  if (!isSignIn(profile?.provider)) return [];
  const secret = profile.credential ?? DEFAULT_SECRETS[profile.provider][0];
  return [{ secret, use: `to sign in to ${profile.provider}` }];
}

/** A profile that an expression names is not known yet. */
function sandboxOf(node: Node, spec: WorkflowSpec, profiles: Profile[]): SandboxSettings | undefined {
  if (node.kind !== 'agent' && (node.kind !== 'gate' || (node.run ?? node.prove) === undefined)) {
    return undefined;
  }
  const isItsOwn = ({ name }: Profile): boolean => node.kind === 'agent' && name === node.profile;
  const own = profiles.find(isItsOwn);
  const usesModel = node.kind === 'agent' && (node.agent ?? own?.agent) !== 'command';
  const override = usesModel ? profiles.find(({ id }) => id === spec.overrides?.profileId) : undefined;
  return {
    env: node.env,
    profile: override ?? own ?? null,
    services: { ...spec.services, ...node.services },
  };
}
