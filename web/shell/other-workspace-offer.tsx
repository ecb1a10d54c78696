import { useQuery } from '@tanstack/react-query';
import { ArrowLeftRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Outlet, useLocation, useParams } from 'react-router';
import { isShortId } from '../format';
import { peopleQueries } from '../people/queries';
import { switchTo } from '../people/workspace-menu';
import { ActionButton } from '../ui/action-button';
import { PageTitle } from '../ui/page';
import { Empty } from '../ui/states';
import { useMe } from '../ui/use-may';
import { useUrlState } from '../ui/use-url-state';

/** Takes the place of a page whose address names something in another of the user's workspaces. */
export function OtherWorkspaceOffer(): ReactNode {
  const { pathname, search } = useLocation();
  const [{ run, projectId }] = useUrlState();
  const id = useParams().id ?? run ?? projectId ?? '';
  const open = useMe()?.workspace;
  const { data: workspaces = [] } = useQuery(peopleQueries.workspaces());
  const { data: holders = [] } = useQuery({
    ...peopleQueries.workspacesHolding(id),
    enabled: workspaces.length > 1 && isShortId(id),
  });

  if (holders.length === 0 || holders.some((holder) => holder.id === open?.id)) return <Outlet />;
  return (
    <Empty
      icon={ArrowLeftRight}
      title="This is in another of your workspaces"
      action={holders.map((holder) => (
        <ActionButton
          key={holder.id}
          tone="primary"
          needs="viewer"
          className="m-1 max-w-72"
          action={() => switchTo(holder, pathname + search)}
        >
          <span className="truncate">Switch to {holder.name}</span>
        </ActionButton>
      ))}
    >
      <PageTitle>Another workspace</PageTitle>
      You have {open?.name} open. Your other tabs will switch too.
    </Empty>
  );
}
