import type { ReactNode } from 'react';

const WAYS = {
  change: {
    label: 'A proven change',
    hint: "The project's tests check the work, and then you approve it.",
  },
  task: { label: 'A plain task', hint: 'Only the agent runs. Nothing is verified.' },
};

/** The built-in workflow, or a task by itself. */
export type Way = keyof typeof WAYS;

export function WayField({ value, onChange }: { value: Way; onChange: (way: Way) => void }): ReactNode {
  return (
    <fieldset className="grid gap-2 sm:grid-cols-2">
      <legend className="sr-only">What to start</legend>
      {(Object.keys(WAYS) as Way[]).map((way) => (
        <label
          key={way}
          className="flex cursor-pointer items-start gap-2 rounded-lg border px-3 py-2 has-checked:border-primary has-checked:bg-selected"
        >
          <input
            type="radio"
            name="way"
            aria-label={WAYS[way].label}
            aria-describedby={`way-${way}`}
            className="mt-1 accent-primary"
            checked={way === value}
            onChange={() => onChange(way)}
          />
          <span>
            <span className="block font-medium">{WAYS[way].label}</span>
            <span id={`way-${way}`} className="block text-xs text-muted">
              {WAYS[way].hint}
            </span>
          </span>
        </label>
      ))}
    </fieldset>
  );
}
