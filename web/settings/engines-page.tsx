import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { Server } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Capacity, Engine } from '../../domain/engine/engine';
import type { Run } from '../../domain/run/run';
import { counted } from '../../domain/common/text';
import { api } from '../data/api';
import { PLACE_POLL_MS } from '../data/places';
import { queries } from '../data/queries';
import { Notice } from '../ui/notice';
import { Section } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { StatusIcon } from '../ui/status';
import { Tag } from '../ui/tag';
import { Ago } from '../ui/time';
import { RemoveButton } from '../ui/remove-button';

export function EnginesPage(): ReactNode {
  const { data: open = [] } = useInfiniteQuery({
    ...queries.runs({ status: 'queued,running', kind: 'agent,gate', limit: 200 }),
    refetchInterval: PLACE_POLL_MS,
  });
  const runs = open
    .filter(({ spec, reusedFromRunId }) => spec.type === 'sandbox' && !reusedFromRunId)
    .toReversed();
  return (
    <Loaded query={useQuery(queries.engines())}>
      {(capacity) => (
        <div className="space-y-4">
          <p className="text-muted">
            The Docker engines of this install. A run goes to the one with the fewest runs.
          </p>
          {capacity.engines.length === 0 && <Empty icon={Server} title="No worker has reported yet" />}
          {capacity.engines.map((engine) => (
            <EngineCard
              key={engine.name}
              engine={engine}
              runs={runs.filter((run) => run.engine === engine.name)}
            />
          ))}
          <Queue
            capacity={capacity}
            runs={runs.filter(({ queue }) => queue).sort((one, other) => placeOf(one) - placeOf(other))}
          />
        </div>
      )}
    </Loaded>
  );
}

function placeOf({ queue }: Run): number {
  return queue?.place ?? 0;
}

function EngineCard({ engine, runs }: { engine: Engine; runs: Run[] }): ReactNode {
  const { name, state, slots, busySlots, workers, checks, seenAt } = engine;
  const isInstallAdmin = useQuery(queries.me()).data?.isInstallAdmin;
  return (
    <section aria-label={name} className="card space-y-2.5 p-3">
      <div className="flex items-center gap-2">
        <Server size={16} className="shrink-0 text-muted" />
        <h2 className="truncate font-medium">{name}</h2>
        <Tag>{state.replace('_', ' ')}</Tag>
        <span className="ml-auto shrink-0 text-muted">
          {busySlots} of {counted(slots, 'slot')}
        </span>
        {state === 'silent' && isInstallAdmin && (
          <RemoveButton name={name} action={() => api.call('DELETE /engines/:name', name)}>
            Its runs fail with engine_lost. If a worker of it comes back, so does the engine.
          </RemoveButton>
        )}
      </div>
      <div aria-hidden className="flex h-1.5 gap-px">
        {Array.from({ length: Math.max(slots, busySlots) }, (_, slot) => (
          <div key={slot} className={`flex-1 rounded-full ${slot < busySlots ? 'bg-primary' : 'bg-line'}`} />
        ))}
      </div>
      {state === 'silent' ? (
        <Notice tone="failed">
          No worker has reported since <Ago at={seenAt} />.
        </Notice>
      ) : (
        checks
          .filter(({ status }) => status === 'failed')
          .map((check) => (
            <Notice key={check.name} tone="failed">
              {check.name} {check.detail}
            </Notice>
          ))
      )}
      {workers.map(({ id, host, version, startedAt }) => (
        <p key={id} className="text-xs wrap-anywhere text-muted">
          Worker on {host}, version {version}, started <Ago at={startedAt} />
        </p>
      ))}
      <RunList runs={runs} />
    </section>
  );
}

function Queue({ capacity: { queuedRuns }, runs }: { capacity: Capacity; runs: Run[] }): ReactNode {
  return (
    <Section title="Queue">
      <p className="mb-2 text-muted">
        {queuedRuns === 0
          ? 'No run is waiting for a slot.'
          : `${counted(queuedRuns, 'run')} waiting for a slot, in all workspaces. Workspaces take turns, and so do their projects.`}
      </p>
      <RunList runs={runs} />
    </Section>
  );
}

function RunList({ runs }: { runs: Run[] }): ReactNode {
  return (
    <ul className="space-y-1.5 empty:hidden">
      {runs.map(({ id, title, status, queue, createdAt }) => (
        <li key={id} className="flex items-center gap-2">
          <StatusIcon status={status} />
          <Link to={`/runs/${id}`} className="link truncate">
            {title}
          </Link>
          {queue && <Tag>Place {queue.place}</Tag>}
          <span className="ml-auto shrink-0 text-xs text-muted">
            <Ago at={createdAt} />
          </span>
        </li>
      ))}
    </ul>
  );
}
