import { useQuery, type UseQueryOptions } from '@tanstack/react-query';
import { Waypoints } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CollectorOrNone } from '../../domain/trace/collector';
import { api } from '../data/api';
import { read } from '../data/queries';
import { useOrganisation } from '../organisations/use-organisation';
import { RemoveButton } from '../ui/remove-button';
import { Empty, Loaded } from '../ui/states';
import { useMe } from '../ui/use-may';
import { CollectorCard } from './collector-card';
import { CollectorButton } from './collector-dialog';

/** The stream of changes does not report spans that were sent. */
const POLL_MS = 5000;

function polled(owner: string, ask: () => Promise<CollectorOrNone>): UseQueryOptions<CollectorOrNone> {
  return { ...read(['collector', owner], ask), refetchInterval: POLL_MS };
}

export function TracesPage(): ReactNode {
  const { id } = useOrganisation();
  const own = useQuery(polled(id, () => api.call('GET /organisations/:id/collector', id)));
  const { data: ofInstall } = useQuery({
    ...polled('install', () => api.call('GET /collector')),
    enabled: useMe()?.isInstallAdmin === true,
  });
  return (
    <Loaded query={own}>
      {({ collector }) => (
        <div className="space-y-4">
          <div className="flex items-center justify-between gap-4">
            <p className="text-muted">
              An OpenTelemetry collector gets each run as a trace, with its model calls and without its
              prompt.
            </p>
            {!collector && <CollectorButton label="Add a collector" organisationId={id} />}
          </div>
          {collector && (
            <CollectorCard
              title="The organisation's collector"
              collector={collector}
              test={() => api.call('POST /organisations/:id/collector/test', id)}
            >
              <CollectorButton label="Edit the collector" organisationId={id} collector={collector} />
              <RemoveButton
                needs="viewer"
                name="the collector"
                action={() => api.call('DELETE /organisations/:id/collector', id)}
              >
                The spans that it has yet to get are not sent.
              </RemoveButton>
            </CollectorCard>
          )}
          {ofInstall?.collector && (
            <CollectorCard
              title="The install's collector"
              note="The server's OTEL_ variables set it, and it gets the traces of every organisation."
              collector={ofInstall.collector}
              test={() => api.call('POST /collector/test')}
            />
          )}
          {!collector && !ofInstall?.collector && (
            <div className="card">
              <Empty icon={Waypoints} title="No collector yet" />
            </div>
          )}
        </div>
      )}
    </Loaded>
  );
}
