import { useQuery } from '@tanstack/react-query';
import { type LucideIcon, TriangleAlert, WifiOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { queries } from '../data/queries';

export function ReconnectingBanner(): ReactNode {
  return <Banner icon={WifiOff}>Reconnecting. Agents keep working, and this page will catch up.</Banner>;
}

/** Says why runs would stay queued. */
export function HealthBanner(): ReactNode {
  const failed = useQuery(queries.health()).data?.checks.find(({ status }) => status === 'failed');
  return failed && <Banner icon={TriangleAlert}>{`${failed.name}: ${failed.detail}`}</Banner>;
}

export function Banner({ icon: Icon, children }: { icon: LucideIcon; children: ReactNode }): ReactNode {
  return (
    <div
      role="status"
      className="flex items-center gap-2 border-b border-waiting/25 bg-waiting/10 py-1.5 gutter"
    >
      <Icon size={14} className="shrink-0 text-waiting" />
      {children}
    </div>
  );
}
