import type { ReactNode } from 'react';
import { Priority } from '../../domain/run/queue';
import { capitalize } from '../format';
import { SelectField } from '../forms/fields';

const OPTIONS = Priority.options.map((value) => ({ value, label: capitalize(value) }));

/** `unset` names the choice that leaves it to what is started. */
export function PriorityField({ unset }: { unset?: string }): ReactNode {
  return (
    <SelectField
      name="priority"
      label="Priority"
      hint="Among the workspace's queued runs."
      none={unset}
      options={OPTIONS}
    />
  );
}
