import type { ReactNode } from 'react';
import { DEFAULT_LIMITS } from '../../domain/limits';
import { capitalize } from '../format';
import { FieldRow, NumberField } from '../forms/fields';

const UNITS: Record<string, string> = { Seconds: ' (s)', Mb: ' (MB)' };
const NAMES: Record<string, string> = { cpus: 'CPUs', pids: 'Processes' };

export function BudgetFields(): ReactNode {
  return (
    <FieldRow>
      <NumberField name="budget.usd" label="Budget ($)" placeholder="No limit" />
      <NumberField name="budget.tokens" label="Budget (tokens)" placeholder="No limit" />
    </FieldRow>
  );
}

export function LimitFields(): ReactNode {
  return (
    <div className="grid grid-cols-2 gap-4 sm:grid-cols-4">
      {Object.entries(DEFAULT_LIMITS).map(([name, value]) => (
        <NumberField
          key={name}
          name={`limits.${name}`}
          label={NAMES[name] ?? capitalize(name.replace(/Seconds|Mb/, (unit) => UNITS[unit] ?? ''))}
          placeholder={String(value)}
        />
      ))}
    </div>
  );
}
