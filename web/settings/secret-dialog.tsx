import type { ReactNode } from 'react';
import { secretCalls } from '../../client/holders';
import { DEFAULT_SECRETS } from '../../domain/agent/provider';
import type { Secret } from '../../domain/secret/secret';
import { api } from '../data/api';
import { SelectField, TextArea, TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { orNull } from '../forms/values';
import { CloudButton } from './cloud-dialog';
import { EditDialog } from './edit-dialog';
import { type InOrganisation, roleFor } from './holder-queries';
import { NameInUse } from './name-in-use';
import { changedLimits, limitValuesOf, SecretLimitFields } from './secret-limits';

const MODEL_KEYS = [
  { value: DEFAULT_SECRETS.anthropic[0], label: 'Anthropic, for Claude Code' },
  { value: DEFAULT_SECRETS.openai[0], label: 'OpenAI, for Codex and others' },
  { value: DEFAULT_SECRETS.google[0], label: 'Google, for Gemini CLI' },
];

interface Props extends InOrganisation {
  label: string;
  secret?: Secret;
  /** For a new secret. */
  name?: string;
  /** Offers the names under which agents look for their keys. */
  forModel?: boolean;
}

export function SecretButton({ label, forModel, organisationId, ...given }: Props): ReactNode {
  // A workspace cannot replace a shared secret, but can store its own under that name.
  const secret = given.secret?.shared && !organisationId ? undefined : given.secret;
  if (secret?.cloud) return <CloudButton {...{ label, secret, organisationId }} />;
  const initial = {
    name: secret?.name ?? given.name ?? (forModel ? DEFAULT_SECRETS.anthropic[0] : ''),
    value: '',
    baseUrl: secret?.baseUrl ?? '',
    ...limitValuesOf(secret),
  };
  const save = ({ name, value, baseUrl, ...limits }: typeof initial): Promise<Secret> =>
    secretCalls(api, organisationId).set({
      ...changedLimits(limits, initial),
      name: name.trim(),
      value,
      // Null clears the stored address, so it is sent only if the user saw that address and emptied the field.
      baseUrl: orNull(baseUrl) ?? (secret ? null : undefined),
    });
  return (
    <EditDialog label={label} isNew={!secret} needs={roleFor(organisationId, 'member')}>
      {(close) => (
        <DialogForm initial={initial} submit={(values) => save(values).then(close)} action="Store">
          {forModel ? (
            <SelectField name="name" label="Provider" options={MODEL_KEYS} />
          ) : (
            <TextField
              name="name"
              label="Name"
              required
              disabled={Boolean(secret)}
              hint={!secret && `Agents look for ${MODEL_KEYS.map(({ value }) => value).join(', ')}.`}
            />
          )}
          {!secret && <NameInUse organisationId={organisationId} />}
          <TextArea
            name="value"
            label="Value"
            code
            required
            autoComplete="off"
            autoFocus={Boolean(initial.name)}
          />
          <TextField
            name="baseUrl"
            label="Base URL"
            placeholder="The provider's own"
            hint="For a model key that belongs to a proxy or a compatible server."
          />
          {!secret && !forModel && <SecretLimitFields organisationId={organisationId} />}
        </DialogForm>
      )}
    </EditDialog>
  );
}
