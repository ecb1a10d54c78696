import type { ReactNode } from 'react';
import type { Budget } from '../../domain/usage/budget';
import { DEFAULT_DISK_MB } from '../../domain/sandbox/disk-space';
import {
  DEFAULT_ANSWER_SECONDS,
  DEFAULT_LIMITS,
  DEFAULT_QUESTIONS,
  type Limits,
} from '../../domain/sandbox/limits';
import { capitalize } from '../format';
import { FieldRow, NumberField } from '../forms/fields';

const DEFAULTS = {
  ...DEFAULT_LIMITS,
  diskMb: DEFAULT_DISK_MB,
  questions: DEFAULT_QUESTIONS,
  answerSeconds: DEFAULT_ANSWER_SECONDS,
};
const UNITS: Record<string, string> = { Seconds: ' (s)', Mb: ' (MB)' };
const NAMES: Record<string, string> = { cpus: 'CPUs', pids: 'Processes', answerSeconds: 'Answer within (s)' };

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
      {Object.entries({ ...DEFAULTS, ...inherited }).map(([name, value]) => (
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
