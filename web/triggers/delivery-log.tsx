import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { Braces, RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { counted } from '../../domain/common/text';
import { shownStatus } from '../../domain/run/shown-status';
import type { Delivery, Start } from '../../domain/trigger/delivery';
import { api } from '../data/api';
import { queries } from '../data/queries';
import { useProjects } from '../data/use-projects';
import { capitalize, shortId } from '../format';
import { ActionButton } from '../ui/action-button';
import { Code } from '../ui/code';
import { DialogButton } from '../ui/dialog';
import { MoreButton } from '../ui/more-button';
import { Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { StatusIcon } from '../ui/status';
import { Tag } from '../ui/tag';
import { Ago } from '../ui/time';
import { triggerQueries } from './queries';

const COLOURS = {
  pending: 'text-running',
  started: 'text-ink',
  declined: 'text-muted',
  failed: 'text-failed',
  refused: 'text-waiting',
};

export function DeliveryLog({ triggerId }: { triggerId: string }): ReactNode {
  const query = useInfiniteQuery(triggerQueries.deliveries(triggerId));
  return (
    <Section title="Deliveries">
      <Loaded query={query}>
        {(deliveries) => (
          <ul className="divide-y rounded-lg border">
            {deliveries.length === 0 && (
              <li className="px-3 py-2.5 text-muted">Nothing has reached it yet.</li>
            )}
            {deliveries.map((delivery) => (
              <DeliveryRow key={delivery.id} delivery={delivery} />
            ))}
          </ul>
        )}
      </Loaded>
      <MoreButton query={query} />
    </Section>
  );
}

function DeliveryRow({ delivery }: { delivery: Delivery }): ReactNode {
  const { id, status, summary, reason, starts, requestedBy, receivedAt, repeats, repeatedAt } = delivery;
  return (
    <li className="flex items-start gap-3 py-1.5 pr-1.5 pl-3">
      <span className={`w-16 shrink-0 py-1.5 font-medium ${COLOURS[status]}`}>{capitalize(status)}</span>
      <div className="min-w-0 flex-1 space-y-0.5 py-1.5 wrap-anywhere">
        <p className="flex flex-wrap items-center gap-x-2">
          {summary}
          {requestedBy && <Tag>by {requestedBy}</Tag>}
          <span className="text-xs text-muted">
            <Ago at={receivedAt} />
          </span>
        </p>
        {starts.length === 0 && <p className="text-muted empty:hidden">{reason}</p>}
        {starts.map((start) => (
          <StartLine key={start.projectId} {...start} />
        ))}
        {repeatedAt && (
          <p className="text-muted">
            Repeated {counted(repeats, 'time')}, last <Ago at={repeatedAt} />. A repeat starts no run.
          </p>
        )}
      </div>
      <div className="flex max-sm:flex-col">
        {(status === 'declined' || status === 'failed') && (
          <ActionButton
            tone="quiet"
            icon={RotateCcw}
            title="Try again"
            action={() => api.call('POST /deliveries/:id/retry', id)}
          />
        )}
        {status !== 'refused' && (
          <DialogButton
            wide
            needs="viewer"
            title="Payload"
            description={summary}
            button={{ tone: 'quiet', icon: Braces, title: 'Payload' }}
          >
            {() => <Payload id={id} />}
          </DialogButton>
        )}
      </div>
    </li>
  );
}

function StartLine({ projectId, runId, reason }: Start): ReactNode {
  const { nameOf } = useProjects();
  const { data: run } = useQuery({ ...queries.run(runId ?? ''), enabled: runId !== null });
  if (!runId) return <p className="text-muted">{`${nameOf(projectId)}: ${reason ?? ''}`}</p>;
  return (
    <p className="flex items-center gap-1.5 text-muted">
      {run && <StatusIcon status={shownStatus(run)} />}
      {nameOf(projectId)}
      <Link to={`/runs/${runId}`} className="link font-mono text-xs">
        {shortId(runId)}
      </Link>
    </p>
  );
}

function Payload({ id }: { id: string }): ReactNode {
  const query = useQuery(triggerQueries.delivery(id));
  return (
    <div className="p-5">
      <Loaded query={query}>{({ payload }) => <Code value={payload} />}</Loaded>
    </div>
  );
}
