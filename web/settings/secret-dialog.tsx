import type { ReactNode } from 'react';
import type { Secret } from '../../domain/secret';
import { post } from '../data/http';
import { TextArea, TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { orNull } from '../forms/values';
import { EditDialog } from './edit-dialog';

interface Props {
  label: string;
  secret?: Secret;
  suggestedName?: string;
}

export function SecretButton({ label, secret, suggestedName = '' }: Props): ReactNode {
  const initial = { name: secret?.name ?? suggestedName, value: '', baseUrl: secret?.baseUrl ?? '' };
  const save = ({ name, value, baseUrl }: typeof initial): Promise<Secret> =>
    post('/secrets', { name: name.trim(), value, baseUrl: orNull(baseUrl) });
  return (
    <EditDialog label={label} isNew={!secret}>
      {(close) => (
        <DialogForm initial={initial} submit={(values) => save(values).then(close)} action="Store">
          <TextField name="name" label="Name" required disabled={Boolean(secret)} />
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
