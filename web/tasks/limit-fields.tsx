import type { ReactNode } from 'react';
import { DEFAULT_LIMITS } from '../../domain/limits';
import { capitalize } from '../format';
import { NumberField } from '../forms/fields';

const UNITS: Record<string, string> = { Seconds: ' (s)', Mb: ' (MB)' };
const NAMES: Record<string, string> = { cpus: 'CPUs', pids: 'Processes' };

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
