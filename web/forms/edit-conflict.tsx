import { createContext, type ReactNode, use } from 'react';
import { createPortal } from 'react-dom';
import { type FieldValues, get, useFormState, useWatch } from 'react-hook-form';
import { Code } from '../ui/code';
import { Notice } from '../ui/notice';

/** A form's values as they are saved right now, and the element beside its buttons that shows warnings. */
export const SavedValues = createContext<{ saved: FieldValues; warnings: Element | null } | null>(null);

/** Warns while saving a field would replace what someone else has saved since the form opened. */
export function EditConflict({ name, label }: { name: string; label: string }): ReactNode {
  const { saved, warnings } = use(SavedValues) ?? {};
  const { defaultValues, isSubmitting, isSubmitSuccessful } = useFormState();
  const mine: unknown = useWatch({ name });
  const original: unknown = get(defaultValues, name);
  const theirs: unknown = get(saved, name);
  const isConflict = theirs !== original && mine !== original && mine !== theirs;
  if (!isConflict || !warnings || isSubmitting || isSubmitSuccessful) return null;
  return createPortal(
    <Notice tone="waiting">
      <strong className="font-semibold">{label}</strong> changed elsewhere while you were editing. Saving
      undoes that change.
      <details>
        <summary className="link underline">See what is saved now</summary>
        <Code value={theirs || '(empty)'} />
      </details>
    </Notice>,
    warnings,
  );
}
