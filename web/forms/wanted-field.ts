import { createContext, use, useEffect } from 'react';
import { useFormContext } from 'react-hook-form';

/** The field for whose sake a form was opened, and a line that it lacks. */
export const WantedField = createContext<{ field?: string; add?: string }>({});

/** Unfolds the wanted field, adds the line, and puts the cursor in it. */
export function useFocusIfWanted(name: string, controlId: string): void {
  const { field, add } = use(WantedField);
  const { getValues, setValue } = useFormContext<Record<string, string>>();
  // The setup's script has a field only once its kind has been chosen.
  const isWanted = field === name || (field === 'setup' && name === 'setupChoice');
  useEffect(() => {
    if (!isWanted) return;
    const control = document.getElementById(controlId);
    control?.closest('details')?.setAttribute('open', '');
    control?.focus();
    if (!add) return;
    const lines = new Set([...getValues(name).split('\n'), add].filter(Boolean));
    setValue(name, [...lines].join('\n'), { shouldDirty: true });
  }, [isWanted, controlId, name, add, getValues, setValue]);
}
