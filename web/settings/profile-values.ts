// A profile as its form holds it.
import {
  type OnLimit,
  PROFILE_DEFAULTS,
  type ProfileInput,
  type ProfileSettings,
} from '../../domain/agent/profile';
import { numbersOf, type NumberTexts, orNull, type Texts, textsOf } from '../forms/values';
import { readYaml, yamlOf } from './yaml-text';

export type ProfileValues = Pick<ProfileSettings, 'name' | 'agent'> &
  Texts<Pick<ProfileSettings, 'model' | 'reasoning' | 'instructions' | 'provider' | 'credential'>> &
  Record<'mcpServers' | 'env' | 'prices', string> &
  Record<'limits' | 'budget' | 'onLimit', NumberTexts>;

export function valuesOf(profile: ProfileSettings): ProfileValues {
  return {
    name: profile.name,
    agent: profile.agent,
    model: profile.model ?? '',
    reasoning: profile.reasoning ?? '',
    instructions: profile.instructions ?? '',
    provider: profile.provider ?? '',
    credential: profile.credential ?? '',
    mcpServers: yamlOf(profile.mcpServers),
    env: yamlOf(profile.env),
    prices: yamlOf(profile.prices),
    limits: textsOf(profile.limits),
    budget: textsOf(profile.budget),
    onLimit: textsOf(profile.onLimit ?? {}),
  };
}

export function bodyOf(values: ProfileValues): ProfileInput {
  const { name, agent } = values;
  const general = {
    name: name.trim(),
    agent,
    env: readYaml(values, 'env'),
    limits: numbersOf(values.limits),
  };
  // The form hides the rest from an agent that uses no model.
  if (agent === 'command') return { ...PROFILE_DEFAULTS, ...general };
  return {
    ...general,
    model: orNull(values.model),
    reasoning: orNull(values.reasoning),
    instructions: values.instructions.trim() ? values.instructions : null,
    provider: orNull(values.provider),
    credential: orNull(values.credential),
    mcpServers: readYaml(values, 'mcpServers'),
    prices: readYaml(values, 'prices'),
    budget: numbersOf(values.budget),
    onLimit: onLimitOf(values),
  };
}

function onLimitOf({ onLimit: { action, profileId = '', ...waits } }: ProfileValues): OnLimit | null {
  if (action === 'fallback') return { action, profileId };
  // The server fills in the numbers that are left out.
  return action === 'wait' ? ({ action, ...numbersOf(waits) } as OnLimit) : null;
}
