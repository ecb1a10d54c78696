import type { ReactNode } from 'react';
import type { Land } from '../../domain/batch/batch';
import { FieldRow, NumberField, SelectField, TextField } from '../forms/fields';

const LANDS: { value: Land; label: string }[] = [
  { value: 'pull_request', label: 'Open one pull request' },
  { value: 'merge', label: 'Merge into the base' },
];

/** The main settings of a batch. A schedule has two of them under a `prefix`. */
export function BatchFields({ prefix = '' }: { prefix?: string }): ReactNode {
  return (
    <FieldRow>
      <NumberField
        name="budget.usd"
        label="Budget ($)"
        placeholder="No limit"
        hint="For all items together"
      />
      <TextField
        name={`${prefix}readyBy`}
        label="Ready by"
        placeholder="When all is done"
        hint="Such as 07:30 or 8h"
      />
      <SelectField name={`${prefix}land`} label="Once approved" options={LANDS} />
    </FieldRow>
  );
}
