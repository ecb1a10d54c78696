import { Pencil, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FieldValues } from 'react-hook-form';
import { patch, post } from '../data/http';
import { DialogForm } from '../forms/form';
import { changedFields } from '../forms/values';
import { DialogButton } from '../ui/dialog';

interface Props {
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

interface SaveProps<Values> {
  label: string;
  collection: string;
  /** Without one, the form makes a new item. */
  id?: string;
  initial: Values;
  bodyOf: (values: Values) => object;
  children: ReactNode;
}

export function SaveDialog<Values extends FieldValues>({
  label,
  collection,
  id,
  bodyOf,
  ...form
}: SaveProps<Values>): ReactNode {
  const save = (values: Values, initial: Values): Promise<unknown> =>
    id
      ? patch(`${collection}/${id}`, changedFields(bodyOf(values), bodyOf(initial)))
      : post(collection, bodyOf(values));
  return (
    <EditDialog wide label={label} isNew={!id}>
      {(close) => <DialogForm {...form} submit={(...both) => save(...both).then(close)} action="Save" />}
    </EditDialog>
  );
}
