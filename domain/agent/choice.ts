// Merges a task's settings with its profile's, and checks that the chosen agent supports them.
import { AGENTS, type AgentName, type AgentSettings } from './agent';
import { patched } from '../common/shapes';
import { DEFAULT_LIMITS } from '../sandbox/limits';
import { FrozenProfile, type Profile, type ProfileSettings } from './profile';
import { CLOUDS } from './cloud';
import { makersName } from './cloud-models';
import { DEFAULT_SECRETS, isSignIn, type Provider } from './provider';
import { invalid } from '../common/refusal';
import type { SandboxSpec } from '../run/spec';

export type AgentChoice = Pick<
  SandboxSpec,
  'agent' | 'model' | 'reasoning' | 'limits' | 'budget' | 'profile'
>;

/** What a task or node says itself. Null leaves a setting to the profile. */
export type OwnChoice = Pick<AgentSettings, 'model' | 'reasoning' | 'limits' | 'budget'> & {
  agent: AgentName | null;
};

export function chooseAgent(own: OwnChoice, profile: Profile | null): AgentChoice {
  const agent = own.agent ?? profile?.agent;
  if (!agent) throw invalid('agent', 'is required, unless a profile is named');
  if (profile?.model && agent !== profile.agent && !own.model) {
    throw invalid(
      'agent',
      `the profile ${profile.name} names a model for ${profile.agent}; name one for ${agent} too`,
    );
  }
  return checkChoice({
    agent,
    model: own.model ?? profile?.model ?? null,
    reasoning: own.reasoning ?? profile?.reasoning ?? null,
    limits: patched(DEFAULT_LIMITS, { ...profile?.limits, ...own.limits }),
    budget: { ...profile?.budget, ...own.budget },
    profile: profile && freezeProfile(profile),
  });
}

/** Puts a profile's agent in place of a spec's own. Limits and a budget that it leaves out stay. */
export function switchProfile(spec: SandboxSpec, profile: Profile): SandboxSpec {
  const { agent, model, reasoning, limits, budget } = profile;
  return {
    ...spec,
    agent,
    model,
    reasoning,
    limits: patched(spec.limits, limits),
    budget: { ...spec.budget, ...budget },
    profile: freezeProfile(profile),
  };
}

/** A profile's own key is tied to its provider here, so that no override can send it to another. */
function freezeProfile(profile: Profile): FrozenProfile {
  const provider = profile.credential ? providerOf({ ...profile, profile }) : profile.provider;
  return FrozenProfile.parse({ ...profile, provider });
}

type Checkable = Pick<AgentChoice, 'agent' | 'model' | 'reasoning' | 'budget'> & {
  profile: Omit<ProfileSettings, keyof OwnChoice> | null;
};

/** Null for an agent that uses no model. */
export function providerOf({ agent, model, profile }: Checkable): Provider | null {
  const { providers } = AGENTS[agent];
  const maker = makerOf(model ?? '');
  return profile?.provider ?? providers.find((provider) => provider === maker) ?? providers[0] ?? null;
}

/** Where its key is looked for if no profile names one. A company's cloud comes first, so that no code passes it by. */
export function usualSecretsOf(agent: AgentName, provider: Provider): string[] {
  const clouds = Object.values(CLOUDS).filter(
    (cloud) => cloud.agent === agent && cloud.provider === provider,
  );
  return [...clouds.map(({ secret }) => secret), ...DEFAULT_SECRETS[provider]];
}

function makerOf(model: string): Provider {
  if (model.startsWith('claude-')) return 'anthropic';
  return model.startsWith('gemini-') ? 'google' : 'openai';
}

/** Whether its model calls go through the gateway. */
export function isMetered(choice: Checkable): boolean {
  const provider = providerOf(choice);
  return provider !== null && !isSignIn(provider);
}

/** A setting that cannot be honoured is refused, never ignored. */
export function checkChoice<Choice extends Checkable>(choice: Choice): Choice {
  const [field, message] = unhonouredSetting(choice) ?? [];
  if (field && message) throw invalid(field, message);
  return choice;
}

/** These models take a thinking budget instead of a reasoning level, and only Copilot converts one to the other. */
const CLAUDE_WITHOUT_LEVELS = /^haiku$|^claude-(3|haiku-4|sonnet-4-5|(sonnet|opus)-4(-[01]\b|-\d{8}|$))/;

export function unhonouredSetting(choice: Checkable): [field: string, message: string] | undefined {
  const { agent, model, reasoning, budget } = choice;
  const traits = AGENTS[agent];
  const provider = providerOf(choice);
  if (agent === 'command') return modelSetting(choice);

  if (provider && !traits.providers.includes(provider)) {
    return [
      'provider',
      `${agent} cannot use a key for ${provider}; it takes: ${traits.providers.join(', ')}`,
    ];
  }
  if (reasoning && !traits.reasoning.includes(reasoning)) {
    return ['reasoning', `${agent} has no level ${reasoning}; it has: ${traits.reasoning.join(', ')}`];
  }
  if (!model && traits.needsModel && !isSignIn(provider)) {
    return ['model', `${agent} has no default model; name one`];
  }
  if (reasoning && model && CLAUDE_WITHOUT_LEVELS.test(makersName(model)) && agent !== 'copilot') {
    return ['reasoning', `${model} has no reasoning levels; leave this empty, or choose a newer model`];
  }
  if (isSignIn(provider) && (budget.usd ?? budget.tokens)) {
    return [
      'budget',
      `the calls of a ${provider} subscription bypass the gateway, so no budget can stop them`,
    ];
  }
  return undefined;
}

function modelSetting({ model, reasoning, budget, profile }: Checkable): [string, string] | undefined {
  const { instructions, mcpServers, provider, credential, prices, onLimit } = profile ?? {};
  const ofProfile = { instructions, mcpServers, provider, credential, prices, onLimit };
  const settings = { model, reasoning, budget, ...ofProfile };
  const [field] = Object.entries(settings).find(([, value]) => value && Object.keys(value).length > 0) ?? [];
  return field ? [field, 'the command agent uses no model; leave this empty'] : undefined;
}
