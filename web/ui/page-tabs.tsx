import type { ReactNode } from 'react';
import { NavLink } from 'react-router';
import { capitalize } from '../format';

const LABELS: Partial<Record<string, string>> = { github: 'GitHub' };

/** Links to the pages below this one, and the open page. */
export function PageTabs({
  label,
  pages,
  children,
}: {
  label: string;
  pages: string[];
  children: ReactNode;
}): ReactNode {
  return (
    <>
      <nav aria-label={label} className="flex shrink-0 flex-wrap gap-x-5 border-b gutter">
        {pages.map((page) => (
          <NavLink
            key={page}
            to={page}
            className="-mb-px border-b-2 border-transparent py-2.5 font-medium text-muted hover:text-ink aria-[current]:border-accent aria-[current]:text-ink"
          >
            {LABELS[page] ?? capitalize(page)}
          </NavLink>
        ))}
      </nav>
      <div className="w-full max-w-4xl py-5 gutter">{children}</div>
    </>
  );
}
