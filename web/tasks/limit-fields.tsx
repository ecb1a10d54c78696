import type { ReactNode } from 'react';
import type { Budget } from '../../domain/usage/budget';
import { DEFAULT_LIMITS, type Limits } from '../../domain/sandbox/limits';
import { capitalize } from '../format';
import { FieldRow, NumberField } from '../forms/fields';

const UNITS: Record<string, string> = { Seconds: ' (s)', Mb: ' (MB)' };
const NAMES: Record<string, string> = { cpus: 'CPUs', pids: 'Processes' };

interface BudgetProps {
  /** The caps that hold where a field is left empty. */
  inherited?: Budget;
  unset?: string;
}

export function BudgetFields({ inherited, unset = 'No limit' }: BudgetProps): ReactNode {
  return (
    <FieldRow>
      <NumberField name="budget.usd" label="Budget ($)" placeholder={String(inherited?.usd ?? unset)} />
      <NumberField
        name="budget.tokens"
        label="Budget (tokens)"
        placeholder={String(inherited?.tokens ?? unset)}
      />
    </FieldRow>
  );
}

export function LimitFields({ inherited }: { inherited?: Partial<Limits> }): ReactNode {
  return (
    <div className="grid grid-cols-2 gap-4 sm:grid-cols-4">
      {Object.entries({ ...DEFAULT_LIMITS, ...inherited }).map(([name, value]) => (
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
