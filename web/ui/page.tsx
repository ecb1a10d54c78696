import type { ReactNode } from 'react';

export function PageTitle({ children }: { children: string }): ReactNode {
  return <title>{`${children} · Runtree`}</title>;
}

export function PageHeader({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <header className="flex min-h-14 shrink-0 flex-wrap items-center gap-2 border-b py-2 gutter">
      <PageTitle>{title}</PageTitle>
      <h1 className="mr-auto min-w-0 truncate text-base font-semibold tracking-tight">{title}</h1>
      {children}
    </header>
  );
}

export function Toolbar({ children }: { children: ReactNode }): ReactNode {
  return <div className="flex shrink-0 flex-wrap items-center gap-2 border-b py-2 gutter">{children}</div>;
}

export function Section({
  title,
  action,
  children,
}: {
  title: string;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section aria-label={title} className="min-w-0 space-y-1.5">
      <div className="flex items-center justify-between gap-2">
        <h2 className="text-xs font-medium text-muted">{title}</h2>
        {action}
      </div>
      {children}
    </section>
  );
}

/** The heading of one thing's page. The children are badges. */
export function DetailHeading({
  title,
  actions,
  children,
}: {
  title: string;
  actions: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="mb-3 flex flex-wrap items-center gap-2">
      <PageTitle>{title}</PageTitle>
      <div className="mr-auto flex min-w-0 items-center gap-2.5">
        <h1 className="text-lg font-semibold tracking-tight wrap-anywhere">{title}</h1>
        {children}
      </div>
      <div className="flex flex-wrap gap-2">{actions}</div>
    </div>
  );
}
