import { Check, ChevronDown } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import type { ReactNode } from 'react';
import { capitalize } from '../format';
import { Button } from './button';
import { useUrlState } from './use-url-state';

export type Options = readonly (string | { value: string; label: string })[];

export function labelled(options: Options): { value: string; label: string }[] {
  return options.map((option) =>
    typeof option === 'string' ? { value: option, label: capitalize(option) } : option,
  );
}

interface Props {
  label: string;
  /** The URL's parameter, which holds the chosen values with commas between them. */
  name: string;
  options: Options;
  single?: boolean;
}

export function FilterMenu({ label, name, options, single }: Props): ReactNode {
  const [params, setParams] = useUrlState();
  const values = params[name]?.split(',') ?? [];
  const choices = labelled(options);
  const chosen = choices.filter(({ value }) => values.includes(value));
  const toggle = (value: string, on: boolean): void => {
    const others = single ? [] : values.filter((other) => other !== value);
    setParams({ [name]: (on ? [...others, value] : others).join(',') });
  };

  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        <Button>
          {label}
          {chosen.length > 0 && (
            <span className="max-w-40 truncate text-accent">
              {chosen.map((choice) => choice.label).join(', ')}
            </span>
          )}
          <ChevronDown size={13} className="text-muted" />
        </Button>
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align="start"
          sideOffset={4}
          className="z-30 max-h-80 min-w-40 overflow-y-auto card p-1 shadow-lg"
        >
          {choices.map((choice) => (
            <DropdownMenu.CheckboxItem
              key={choice.value}
              checked={values.includes(choice.value)}
              onCheckedChange={(on) => toggle(choice.value, on)}
              onSelect={(event) => single ?? event.preventDefault()}
              className="relative cursor-pointer rounded py-1.5 pr-3 pl-7 outline-none data-highlighted:bg-hover"
            >
              <DropdownMenu.ItemIndicator className="absolute top-2 left-2 text-accent">
                <Check size={14} />
              </DropdownMenu.ItemIndicator>
              {choice.label}
            </DropdownMenu.CheckboxItem>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
