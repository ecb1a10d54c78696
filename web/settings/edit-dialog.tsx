import { Pencil, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FieldValues } from 'react-hook-form';
import { DialogForm } from '../forms/form';
import { changedFields } from '../forms/values';
import { DialogButton } from '../ui/dialog';
import type { NeedsRole } from '../ui/use-may';

interface Props extends NeedsRole {
  label: string;
  isNew: boolean;
  wide?: boolean;
  children: (close: () => void) => ReactNode;
}

/** A labelled button that adds a setting, or a small one that edits it. */
export function EditDialog({ label, isNew, ...dialog }: Props): ReactNode {
  return (
    <DialogButton
      title={label}
      button={isNew ? { icon: Plus, children: label } : { tone: 'quiet', icon: Pencil, title: label }}
      {...dialog}
    />
  );
}

interface SaveProps<Values, Body> extends NeedsRole {
  label: string;
  initial: Values;
  bodyOf: (values: Values) => Body;
  create: (body: Body) => Promise<unknown>;
  /** Without it, the form creates an item. */
  edit?: (changes: Partial<Body>) => Promise<unknown>;
  children: ReactNode;
}

export function SaveDialog<Values extends FieldValues, Body extends object>({
  label,
  bodyOf,
  create,
  edit,
  needs,
  ...form
}: SaveProps<Values, Body>): ReactNode {
  const save = (values: Values, initial: Values): Promise<unknown> =>
    edit
      ? edit(changedFields(bodyOf(values), bodyOf(initial), bodyOf(form.initial)))
      : create(bodyOf(values));
  return (
    <EditDialog wide needs={needs} label={label} isNew={!edit}>
      {(close) => <DialogForm {...form} submit={(...both) => save(...both).then(close)} action="Save" />}
    </EditDialog>
  );
}
