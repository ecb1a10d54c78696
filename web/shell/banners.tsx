import { useQuery } from '@tanstack/react-query';
import { Download, type LucideIcon, TriangleAlert, WifiOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { unfinishedImage } from '../../domain/engine/health';
import { queries } from '../data/queries';

const BUILD_POLL_MS = 3000;

export function ReconnectingBanner(): ReactNode {
  return <Banner icon={WifiOff}>Reconnecting. Agents keep working, and this page will catch up.</Banner>;
}

/** Says why runs would have to wait. */
export function HealthBanner(): ReactNode {
  const health = useQuery({
    ...queries.health(),
    refetchInterval: ({ state: { data } }) =>
      data && unfinishedImage(data) ? BUILD_POLL_MS : queries.health().refetchInterval,
  }).data;
  const failed = health?.checks.find(({ status }) => status === 'failed');
  if (failed) return <Banner icon={TriangleAlert}>{`${failed.name}: ${failed.detail}`}</Banner>;
  const building = health && unfinishedImage(health);
  return building && <Banner icon={Download}>{building.detail}</Banner>;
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
