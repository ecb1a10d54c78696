import { createContext, use } from 'react';
import type { FieldError } from '../../domain/common/refusal';
import { capitalize } from '../format';

/** Why the form's last submission was refused. */
export const Faults = createContext<{ errors: FieldError[]; message?: string }>({ errors: [] });

/** What is wrong with a field, or with anything inside it. */
export function useFault(name: string): string | undefined {
  const fault = use(Faults).errors.find(({ field }) => `${field}.`.startsWith(`${name}.`));
  return fault && capitalize(`${fault.field.slice(name.length + 1)} ${fault.message}`.trim());
}
