import { createContext, use, useEffect } from 'react';
import { capitalize } from '../format';
import { describeWithin, refusalOf } from '../next-steps/refusal-notice';

/** Why the form's last submission was refused, and the label of each of its fields by name. */
export const FormErrors = createContext<{ error: Error | null; labels?: Map<string, string> }>({
  error: null,
});

/** What is wrong with a field, or with anything inside it. Beside the form's button, it stands under `label`. */
export function useFieldError(name: string, label: string): string | undefined {
  const { error, labels } = use(FormErrors);
  useEffect(() => void labels?.set(name, label), [labels, name, label]);
  const own = refusalOf(error).errors?.find(({ field }) => `${field}.`.startsWith(`${name}.`));
  return own && capitalize(describeWithin(name, own));
}
