import { type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { hasStatus } from '../data/api';
import { Button } from './button';

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps): ReactNode {
  return (
    <div className="m-auto flex max-w-md flex-col items-center gap-1 px-6 py-14 text-center">
      <Icon size={40} strokeWidth={1.5} className="mb-2 rounded-xl border bg-sunken p-2.5 text-muted" />
      <h2 className="text-[15px] font-semibold">{title}</h2>
      <p className="wrap-anywhere text-muted">{children}</p>
      {action && <div className="mt-3">{action}</div>}
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div role="status" aria-label="Loading" className="space-y-4 py-5 gutter motion-safe:animate-pulse">
      {['w-2/5', 'w-3/5', 'w-1/3', 'w-1/2'].map((width) => (
        <div key={width} className={`h-3.5 rounded bg-hover ${width}`} />
      ))}
    </div>
  );
}

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: Error | null; refetch: () => unknown };
  children: (data: Data) => ReactNode;
}

/** What was read earlier stays in view while a later read fails. */
export function Loaded<Data>({ query: { data, error, refetch }, children }: LoadedProps<Data>): ReactNode {
  if (data !== undefined) return children(data);
  if (!error) return <Loading />;
  return (
    <Empty
      icon={TriangleAlert}
      title={hasStatus(error, 404) ? 'Not found' : 'This could not be loaded'}
      action={<Button onClick={() => refetch()}>Try again</Button>}
    >
      {error.message}
    </Empty>
  );
}
