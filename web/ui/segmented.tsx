import { ToggleGroup } from 'radix-ui';
import type { ReactNode } from 'react';
import { capitalize } from '../format';

interface Props<Value> {
  label: string;
  options: readonly Value[];
  value: Value;
  onChange: (value: Value) => void;
}

export function Segmented<Value extends string>({
  label,
  options,
  value,
  onChange,
}: Props<Value>): ReactNode {
  return (
    <ToggleGroup.Root
      type="single"
      aria-label={label}
      value={value}
      onValueChange={(next) => next && onChange(next as Value)}
      className="inline-flex h-8 shrink-0 rounded-lg bg-hover p-0.5 max-md:h-9"
    >
      {options.map((option) => (
        <ToggleGroup.Item
          key={option}
          value={option}
          className="rounded-md border border-transparent px-2.5 font-medium text-muted hover:text-ink aria-checked:border-edge aria-checked:bg-surface aria-checked:text-ink aria-checked:shadow-xs"
        >
          {capitalize(option)}
        </ToggleGroup.Item>
      ))}
    </ToggleGroup.Root>
  );
}
