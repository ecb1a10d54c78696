import { useInfiniteQuery } from '@tanstack/react-query';
import { Zap } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Trigger } from '../../domain/trigger/trigger';
import { formatMoment } from '../format';
import { MoreButton } from '../ui/more-button';
import { PageHeader } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { formOf } from './kinds';
import { triggerQueries } from './queries';
import { NewTriggerButton } from './trigger-dialog';

export function TriggersPage(): ReactNode {
  const query = useInfiniteQuery(triggerQueries.list());
  return (
    <>
      <PageHeader title="Triggers">
        <NewTriggerButton />
      </PageHeader>
      <Loaded query={query}>
        {(triggers) =>
          triggers.length === 0 ? (
            <Empty icon={Zap} title="No triggers yet">
              A trigger starts a task or a workflow while you are away: on a schedule, or from git, a webhook
              or e-mail.
            </Empty>
          ) : (
            <ul aria-label="Triggers">
              {triggers.map((trigger) => (
                <TriggerRow key={trigger.id} trigger={trigger} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <MoreButton query={query} />
    </>
  );
}

function TriggerRow({ trigger }: { trigger: Trigger }): ReactNode {
  const { id, name, kind, description, nextAt, pausedAt, problem } = trigger;
  const { icon: Icon, label } = formOf(kind);
  return (
    <li className="relative flex h-12 items-center gap-3 border-b gutter hover:bg-hover/60">
      <Icon size={14} role="img" aria-label={label} className="shrink-0 text-muted" />
      <Link to={id} className="truncate font-medium after:absolute after:inset-0">
        {name}
      </Link>
      <span className="min-w-0 flex-1 truncate text-muted">{description}</span>
      {pausedAt ? (
        <span className="shrink-0 text-waiting">Paused</span>
      ) : problem ? (
        <span className="shrink-0 text-failed">Not working</span>
      ) : (
        nextAt && (
          <span className="shrink-0 text-muted tabular-nums max-md:hidden">Next {formatMoment(nextAt)}</span>
        )
      )}
    </li>
  );
}
