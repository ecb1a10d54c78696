import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { get, useFormContext, useWatch } from 'react-hook-form';
import { AgentName, AGENTS, Reasoning } from '../../domain/agent/agent';
import type { Profile } from '../../domain/agent/profile';
import { isSignIn, Provider } from '../../domain/agent/provider';
import { queries } from '../data/queries';
import { capitalize } from '../format';
import { FieldRow, SelectField, TextField } from '../forms/fields';

type Values = Record<string, string | undefined>;

interface Props {
  prefix?: string;
  /** What an empty field stands for, where that is not the agent's default. */
  unset?: string;
  /** The agent of the run that is replayed. Choosing it again keeps its model. */
  former?: AgentName;
  profile?: Profile;
  agents?: AgentName[];
}

export const MODEL_AGENTS = AgentName.options.filter((name) => name !== 'command');

export function describeAgent({
  agent,
  model,
  reasoning,
}: Pick<Profile, 'agent' | 'model' | 'reasoning'>): string {
  return [AGENTS[agent].label, model, reasoning].filter(Boolean).join(' · ');
}

/** Offers only what the chosen agent supports. */
export function AgentFields({
  prefix = '',
  unset,
  former,
  profile,
  agents = AgentName.options,
}: Props): ReactNode {
  const { setValue } = useFormContext<Values>();
  const chosen = useWatch<Values>({ name: `${prefix}agent` });
  const agent = AgentName.safeParse(chosen).data ?? profile?.agent;
  const levels = agent ? AGENTS[agent].reasoning : Reasoning.options;
  const provider =
    Provider.safeParse(useWatch<Values>({ name: `${prefix}provider` })).data ?? profile?.provider;
  const isChanged = agent && (profile !== undefined || agent !== former);
  const profileModel = agent === profile?.agent ? profile?.model : null;

  return (
    <FieldRow>
      <SelectField
        name={`${prefix}agent`}
        label="Agent"
        none={
          profile ? `${AGENTS[profile.agent].label} (profile)` : (unset ?? (chosen ? undefined : 'Choose…'))
        }
        options={agents.map((value) => ({ value, label: AGENTS[value].label }))}
        onChoose={() => ['model', 'reasoning'].forEach((name) => setValue(prefix + name, ''))}
      />
      {agent !== 'command' && (
        <>
          <TextField
            name={`${prefix}model`}
            label="Model"
            placeholder={profileModel ?? (isChanged ? emptyModelOf(agent, provider) : unset)}
          />
          <SelectField
            name={`${prefix}reasoning`}
            label="Reasoning"
            none={
              profile?.reasoning
                ? `${capitalize(profile.reasoning)} (profile)`
                : (!profile && unset) || 'Default'
            }
            options={levels}
          />
        </>
      )}
    </FieldRow>
  );
}

/** With a subscription, the agent's CLI chooses. */
function emptyModelOf(agent: AgentName, provider: Provider | null = null): string {
  const { needsModel, defaultModel = 'Default' } = AGENTS[agent];
  if (isSignIn(provider)) return 'Default';
  return needsModel ? 'Name one' : defaultModel;
}

/** A profile, and the settings that override it. Choosing a profile resets those settings. */
export function ProfileAndAgentFields({
  prefix = '',
  unset,
  former,
  agents = AgentName.options,
}: Props): ReactNode {
  const { setValue, formState } = useFormContext<Values>();
  const { data: all = [] } = useQuery(queries.profiles());
  const profiles = all.filter(({ agent }) => agents.includes(agent));
  const profileId = useWatch<Values>({ name: `${prefix}profileId` });

  const reset = (toProfile: boolean): void => {
    for (const name of ['agent', 'model', 'reasoning']) {
      const before = get<unknown, string>(formState.defaultValues, prefix + name);
      setValue(prefix + name, toProfile ? '' : before);
    }
  };
  return (
    <>
      {profiles.length > 0 && (
        <SelectField
          name={`${prefix}profileId`}
          label="Profile"
          none={unset ?? 'No profile'}
          options={profiles.map((each) => ({
            value: each.id,
            label: `${each.name}: ${describeAgent(each)}`,
          }))}
          onChoose={(id) => reset(id !== '')}
        />
      )}
      <AgentFields
        {...{ prefix, unset, former, agents }}
        profile={profiles.find(({ id }) => id === profileId)}
      />
    </>
  );
}
