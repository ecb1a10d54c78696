import { createContext, use, useEffect } from 'react';

/** The field for whose sake a form was opened. */
export const WantedField = createContext<string | undefined>(undefined);

/** Unfolds the wanted field and puts the cursor in it. */
export function useFocusIfWanted(name: string, controlId: string): void {
  const wanted = use(WantedField);
  // The setup's script has a field only once its kind has been chosen.
  const isWanted = wanted === name || (wanted === 'setup' && name === 'setupChoice');
  useEffect(() => {
    const control = isWanted ? document.getElementById(controlId) : null;
    control?.closest('details')?.setAttribute('open', '');
    control?.focus();
  }, [isWanted, controlId]);
}
