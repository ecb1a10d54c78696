import type { ReactNode } from 'react';
import { Link } from 'react-router';

export function Breadcrumbs({ children }: { children: ReactNode }): ReactNode {
  return (
    <nav aria-label="Breadcrumbs" className="flex min-w-0 items-center text-xs text-muted">
      {children}
    </nav>
  );
}

export function Crumb({ to, children }: { to: string; children: ReactNode }): ReactNode {
  return (
    <>
      <Link to={to} className="truncate py-1 hover:text-ink">
        {children}
      </Link>
      <span aria-hidden className="px-1.5 text-edge">
        /
      </span>
    </>
  );
}
