import { FileUp } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { useFormContext, useWatch } from 'react-hook-form';
import { secretCalls } from '../../client/holders';
import { Cloud, type CloudInput, cloudLookingIn, CLOUDS } from '../../domain/agent/cloud';
import { AGENTS } from '../../domain/agent/agent';
import { MAX_SECRET_BYTES } from '../../domain/sandbox/limits';
import type { Secret } from '../../domain/secret/secret';
import { api } from '../data/api';
import { FieldRow, MoreFields, SelectField, TextArea, TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { orNull } from '../forms/values';
import { Button } from '../ui/button';
import { EditDialog } from './edit-dialog';
import { type InOrganisation, roleFor } from './holder-queries';
import { NameInUse } from './name-in-use';
import { changedLimits, limitValuesOf, SecretLimitFields } from './secret-limits';
import { readYaml, yamlOf } from './yaml-text';

interface Values {
  name: string;
  value: string;
  baseUrl: string;
  cloud: { provider: Cloud } & Record<'region' | 'project' | 'tokenUrl' | 'models', string>;
}

const WORDS: Record<Cloud, { key: string; region?: string; models: string }> = {
  bedrock: {
    key: "An access key's CSV file or its lines of a credentials file, or a Bedrock API key.",
    region: 'us-east-1',
    models: 'claude-opus-5-5: arn:aws:bedrock:…',
  },
  vertex: {
    key: "A service account's JSON key.",
    region: 'global',
    models: 'claude-haiku-4-5: claude-sonnet-5-5',
  },
  azure: { key: "One of the resource's keys.", models: 'gpt-6-astra: my-deployment' },
};

const OPTIONS = Cloud.options.map((value) => ({
  value,
  label: `${CLOUDS[value].label}, for ${AGENTS[CLOUDS[value].agent].label}`,
}));

interface Props extends InOrganisation {
  label: string;
  secret?: Secret;
}

export function CloudButton({ label, secret, organisationId }: Props): ReactNode {
  const stored = { provider: 'bedrock' as Cloud, region: '', project: '', tokenUrl: '', ...secret?.cloud };
  const initial = {
    name: secret?.name ?? CLOUDS[stored.provider].secret,
    value: '',
    baseUrl: secret?.baseUrl ?? '',
    cloud: { ...stored, models: yamlOf(secret?.cloud?.models ?? {}) },
    ...limitValuesOf(secret),
  };
  const save = async ({ name, value, baseUrl, cloud, ...limits }: typeof initial): Promise<Secret> =>
    secretCalls(api, organisationId).set({
      ...changedLimits(limits, initial),
      name: name.trim(),
      value,
      // Null clears a stored address, so it is sent only if the user saw that address and emptied the field.
      baseUrl: orNull(baseUrl) ?? (secret ? null : undefined),
      cloud: inputOf(cloud, { isNew: !secret }),
    });
  return (
    <EditDialog wide needs={roleFor(organisationId, 'admin')} label={label} isNew={!secret}>
      {(close) => (
        <DialogForm initial={initial} submit={(values) => save(values).then(close)} action="Store">
          <NameFields isStored={Boolean(secret)} />
          {!secret && <NameInUse organisationId={organisationId} />}
          <AccountFields />
          {!secret && <SecretLimitFields organisationId={organisationId} />}
        </DialogForm>
      )}
    </EditDialog>
  );
}

function inputOf({ provider, ...texts }: Values['cloud'], { isNew }: { isNew: boolean }): CloudInput {
  const models =
    isNew && !texts.models ? undefined : readYaml({ 'cloud.models': texts.models }, 'cloud.models');
  const region = texts.region.trim();
  if (provider !== 'vertex') {
    return provider === 'azure' ? { provider, models } : { provider, region, models };
  }
  const tokenUrl = orNull(texts.tokenUrl) ?? (isNew ? undefined : null);
  return { provider, region, project: orNull(texts.project) ?? undefined, tokenUrl, models };
}

function NameFields({ isStored }: { isStored: boolean }): ReactNode {
  const { setValue } = useFormContext<Values>();
  const name = useWatch<Values, 'name'>({ name: 'name' });
  const usual = cloudLookingIn(name);
  return (
    <FieldRow>
      <SelectField
        name="cloud.provider"
        label="Cloud"
        options={OPTIONS}
        disabled={isStored}
        onChoose={(cloud) => usual && setValue('name', CLOUDS[Cloud.parse(cloud)].secret)}
      />
      <TextField
        name="name"
        label="Name"
        required
        disabled={isStored}
        hint={
          usual
            ? `${AGENTS[CLOUDS[usual].agent].label} uses it, unless a profile names another key.`
            : 'Only profiles that name it use it.'
        }
      />
    </FieldRow>
  );
}

function AccountFields(): ReactNode {
  const provider = useWatch<Values, 'cloud.provider'>({ name: 'cloud.provider' });
  const words = WORDS[provider];
  return (
    <>
      <FieldRow>
        {provider === 'azure' ? (
          <TextField name="baseUrl" label="Endpoint" required placeholder="https://acme.openai.azure.com" />
        ) : (
          <TextField name="cloud.region" label="Region" required placeholder={words.region} />
        )}
        {provider === 'vertex' && (
          <TextField name="cloud.project" label="Google Cloud project" placeholder="The key's own" />
        )}
      </FieldRow>
      <TextArea name="value" label="Key" code required autoComplete="off" hint={words.key} />
      {provider !== 'azure' && <KeyFileButton />}
      <TextArea
        name="cloud.models"
        label={provider === 'azure' ? 'Deployments' : 'Model ids'}
        code
        rows={2}
        placeholder={words.models}
        hint="As YAML. Only for models that the account knows by another name."
      />
      {provider !== 'azure' && (
        <MoreFields title="Private endpoint">
          <TextField name="baseUrl" label="Base URL" placeholder="The cloud's own" />
          {provider === 'vertex' && (
            <TextField name="cloud.tokenUrl" label="Token URL" placeholder="Google's own" />
          )}
        </MoreFields>
      )}
    </>
  );
}

function KeyFileButton(): ReactNode {
  const { setValue } = useFormContext<Values>();
  const picker = useRef<HTMLInputElement>(null);
  const read = async (file: File): Promise<void> =>
    // Enough of a larger file for the server to refuse it.
    setValue('value', await file.slice(0, 2 * MAX_SECRET_BYTES).text(), { shouldDirty: true });
  return (
    <div>
      <Button icon={FileUp} onClick={() => picker.current?.click()}>
        Read a key file
      </Button>
      <input
        ref={picker}
        type="file"
        hidden
        onChange={({ target }) => {
          if (target.files?.[0]) void read(target.files[0]);
          target.value = '';
        }}
      />
    </div>
  );
}
