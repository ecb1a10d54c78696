import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { DEFAULT_SECRETS } from '../../domain/agent/provider';
import type { Secret } from '../../domain/secret/secret';
import { api } from '../data/api';
import { queries } from '../data/queries';
import { SelectField, TextArea, TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { orNull } from '../forms/values';
import { Notice } from '../ui/notice';
import { EditDialog } from './edit-dialog';

const MODEL_KEYS = [
  { value: DEFAULT_SECRETS.anthropic[0], label: 'Anthropic, for Claude Code' },
  { value: DEFAULT_SECRETS.openai[0], label: 'OpenAI, for Codex and others' },
  { value: DEFAULT_SECRETS.google[0], label: 'Google, for Gemini CLI' },
];

interface Props {
  label: string;
  secret?: Secret;
  /** For a new secret. */
  name?: string;
  /** Offers the names under which agents look for their keys. */
  forModel?: boolean;
}

export function SecretButton({ label, secret, forModel, ...given }: Props): ReactNode {
  const initial = {
    name: secret?.name ?? given.name ?? (forModel ? DEFAULT_SECRETS.anthropic[0] : ''),
    value: '',
    baseUrl: secret?.baseUrl ?? '',
  };
  const save = ({ name, value, baseUrl }: typeof initial): Promise<Secret> =>
    api.call('POST /secrets', {
      name: name.trim(),
      value,
      // Null clears the stored address, so it is sent only if the user saw that address and emptied the field.
      baseUrl: orNull(baseUrl) ?? (secret ? null : undefined),
    });
  return (
    <EditDialog label={label} isNew={!secret}>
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
          {!secret && <NameInUse />}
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
        </DialogForm>
      )}
    </EditDialog>
  );
}

function NameInUse(): ReactNode {
  const name = useWatch<{ name: string }>({ name: 'name' }).trim();
  const { data: secrets } = useQuery(queries.secrets());
  const stored = secrets?.find((secret) => secret.name === name);
  return (
    stored && (
      <Notice tone="waiting">
        {name} exists already, and storing replaces its value.
        {stored.baseUrl && ` Its base URL stays ${stored.baseUrl}, unless you give another.`}
      </Notice>
    )
  );
}
