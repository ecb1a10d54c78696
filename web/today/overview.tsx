import clsx from 'clsx';
import type { ReactNode } from 'react';
import type { Today } from '../../domain/today/today';
import { SECTION_NAMES } from '../../domain/today/wording';

const TILES = [
  { section: 'ready', label: 'Ready', colour: 'text-succeeded' },
  { section: 'questions', label: 'Questions', colour: 'text-waiting' },
  { section: 'failed', label: 'Not done', colour: 'text-failed' },
  { section: 'working', label: 'Working', colour: 'text-ink' },
  { section: 'landed', label: 'Landed', colour: 'text-ink' },
] as const;

/** The whole morning at a glance. Each count leads to its section, which on a phone may be far below. */
export function Overview({ today }: { today: Today }): ReactNode {
  return (
    <nav aria-label="Sections" className="grid grid-cols-5 divide-x overflow-hidden card">
      {TILES.map(({ section, label, colour }) => {
        const { length } = today[section];
        return (
          <button
            key={section}
            type="button"
            disabled={length === 0}
            onClick={() => goTo(section)}
            className="flex items-baseline gap-x-2 py-2 enabled:hover:bg-hover max-md:flex-col max-md:items-center md:px-4 md:py-3"
          >
            <span
              className={clsx(
                'text-lg leading-6 font-semibold tabular-nums',
                length > 0 ? colour : 'text-muted',
              )}
            >
              {length}
            </span>{' '}
            <span className="text-[11px] text-muted lg:hidden">{label}</span>
            <span className="text-muted max-lg:hidden">{SECTION_NAMES[section]}</span>
          </button>
        );
      })}
    </nav>
  );
}

function goTo(id: string): void {
  const section = document.getElementById(id);
  section?.scrollIntoView();
  section?.focus();
}
