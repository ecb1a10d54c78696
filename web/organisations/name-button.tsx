import type { ReactNode } from 'react';
import { TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { EditDialog } from '../settings/edit-dialog';

interface Props {
  label: string;
  /** Without it, the button creates something. */
  name?: string;
  hint?: string;
  save: (body: { name: string }) => Promise<unknown>;
}

export function NameButton({ label, name, hint, save }: Props): ReactNode {
  return (
    <EditDialog needs="viewer" label={label} isNew={!name}>
      {(close) => (
        <DialogForm
          initial={{ name: name ?? '' }}
          submit={(body) => save(body).then(close)}
          action={name ? 'Rename' : 'Create'}
        >
          <TextField name="name" label="Name" hint={hint} required autoFocus />
        </DialogForm>
      )}
    </EditDialog>
  );
}
