import { Search } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { useEventListener } from 'usehooks-ts';

interface Props {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

/** The key `/` jumps to it. */
export function SearchBox({ label, value, onChange }: Props): ReactNode {
  const input = useRef<HTMLInputElement>(null);

  // The value may come back late, from the URL, and must not undo what was typed since.
  useEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = value;
  }, [value]);

  useEventListener('keydown', (event) => {
    if (
      event.key !== '/' ||
      (event.target as Element).closest('input, textarea, select, [contenteditable], [role=dialog]')
    ) {
      return;
    }
    event.preventDefault();
    input.current?.focus();
  });

  return (
    <div className="relative min-w-40 flex-1 max-sm:min-w-56 sm:max-w-64">
      <Search
        size={14}
        className="pointer-events-none absolute top-1/2 left-2.5 -translate-y-1/2 text-muted"
      />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        onChange={(event) => onChange(event.target.value)}
        className="control pl-8 max-md:min-h-9"
      />
    </div>
  );
}
