import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { profileCalls } from '../../client/holders';
import { AGENTS } from '../../domain/agent/agent';
import { OnLimit, type Profile, PROFILE_DEFAULTS } from '../../domain/agent/profile';
import type { Provider } from '../../domain/agent/provider';
import { api } from '../data/api';
import { FieldRow, MoreFields, NumberField, SelectField, TextArea, TextField } from '../forms/fields';
import { AgentFields } from '../tasks/agent-fields';
import { BudgetFields, LimitFields } from '../tasks/limit-fields';
import { SaveDialog } from './edit-dialog';
import { holderQueries, type InOrganisation, roleFor } from './holder-queries';
import { bodyOf, type ProfileValues, valuesOf } from './profile-values';
import { SecretSelect } from './secret-select';

const PROVIDERS: Record<Provider, string> = {
  anthropic: 'Anthropic',
  openai: 'OpenAI or compatible',
  google: 'Google',
  github: 'A Copilot subscription',
  chatgpt: 'A ChatGPT subscription',
};

export function ProfileButton({
  label,
  profile,
  organisationId,
}: InOrganisation & { label: string; profile?: Profile }): ReactNode {
  const profiles = profileCalls(api, organisationId);
  return (
    <SaveDialog
      label={label}
      needs={roleFor(organisationId, 'member')}
      initial={valuesOf(profile ?? { ...PROFILE_DEFAULTS, name: '', agent: 'claude' })}
      bodyOf={bodyOf}
      create={(body) => profiles.create(body)}
      edit={profile && ((changes) => profiles.edit(profile.id, changes))}
    >
      <TextField name="name" label="Name" placeholder="reviewer" required />
      <AgentFields />
      <ModelFields id={profile?.id} organisationId={organisationId} />
      <MoreFields title="Sandbox">
        <TextArea
          name="env"
          label="Variables"
          code
          placeholder={'TZ: UTC\nNPM_TOKEN: { secret: NPM_TOKEN }'}
          hint="As YAML. The agent can read a secret that is passed in."
        />
        <LimitFields />
      </MoreFields>
    </SaveDialog>
  );
}

function ModelFields({ id, organisationId }: InOrganisation & { id?: string }): ReactNode {
  const { providers } = AGENTS[useWatch<ProfileValues, 'agent'>({ name: 'agent' })];
  if (providers.length === 0) return null;
  return (
    <>
      <FieldRow>
        <SecretSelect
          name="credential"
          label="Key"
          none="The provider's usual secret"
          organisationId={organisationId}
        />
        <SelectField
          name="provider"
          label="Provider"
          none="By the agent and the model"
          options={Object.entries(PROVIDERS).map(([value, label]) => ({ value, label }))}
        />
      </FieldRow>
      <TextArea name="instructions" label="Instructions" hint="Added to the agent's system prompt." />
      <MoreFields title="Budget and rate limits">
        <BudgetFields />
        <OnLimitFields id={id} organisationId={organisationId} />
        <TextArea
          name="prices"
          label="Prices"
          code
          rows={2}
          placeholder="my-model: { input: 0.5, output: 2 }"
          hint="Dollars for a million tokens, as YAML. For models that Runtree has no price for. On a shared key, or under the organisation's budget, only a shared profile's count."
        />
      </MoreFields>
      <MoreFields title="Tools">
        <TextArea
          name="mcpServers"
          label="MCP servers"
          code
          rows={4}
          placeholder={
            'docs: { url: https://mcp.example.com }\nfiles: { command: node, args: [tools/mcp.js] }'
          }
          hint="As YAML."
        />
      </MoreFields>
    </>
  );
}

const WAITS = OnLimit.options[0].parse({ action: 'wait' });
const ACTIONS = [
  { value: 'wait', label: 'Wait, then go on' },
  { value: 'fallback', label: 'Go on with another profile' },
];

function OnLimitFields({ id, organisationId }: InOrganisation & { id?: string }): ReactNode {
  const action = useWatch<ProfileValues, 'onLimit.action'>({ name: 'onLimit.action' });
  const { data: profiles = [] } = useQuery(holderQueries.profiles(organisationId));
  const others = profiles.filter((other) => other.id !== id && other.agent !== 'command');
  return (
    <>
      <SelectField
        name="onLimit.action"
        label="On a rate limit, an exhausted quota or an outage"
        none="Fail"
        options={ACTIONS}
      />
      {action === 'fallback' && (
        <SelectField
          name="onLimit.profileId"
          label="Fallback profile"
          none="Choose…"
          options={others.map((other) => ({ value: other.id, label: other.name }))}
        />
      )}
      {action === 'wait' && (
        <FieldRow>
          <NumberField name="onLimit.attempts" label="Times to wait" placeholder={String(WAITS.attempts)} />
          <NumberField name="onLimit.seconds" label="Usual wait (s)" placeholder={String(WAITS.seconds)} />
          <NumberField
            name="onLimit.maxSeconds"
            label="Longest wait (s)"
            placeholder={String(WAITS.maxSeconds)}
          />
        </FieldRow>
      )}
    </>
  );
}
