import { createContext, use } from 'react';
import type { FieldError } from '../../domain/common/refusal';
import { capitalize } from '../format';

/** Why the form's last submission was refused. */
export const FormErrors = createContext<{ errors: FieldError[]; message?: string }>({ errors: [] });

/** What is wrong with a field, or with anything inside it. */
export function useFieldError(name: string): string | undefined {
  const error = use(FormErrors).errors.find(({ field }) => `${field}.`.startsWith(`${name}.`));
  return error && capitalize(`${error.field.slice(name.length + 1)} ${error.message}`.trim());
}
