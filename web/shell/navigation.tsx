import {
  Activity,
  ChartColumn,
  Inbox,
  ListTodo,
  type LucideIcon,
  Settings,
  Sunrise,
  Workflow,
  Zap,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { NavLink } from 'react-router';
import { useApprovals } from '../approvals/use-approvals';
import { WorkspaceMenu } from '../people/workspace-menu';
import { useAsking } from '../talk/queries';
import { AccountBar } from './account-bar';
import logo from './logo.svg';

/** A sidebar, or on a phone a bar at the bottom. */
export function Navigation(): ReactNode {
  const { data: approvals = [] } = useApprovals();
  const { data: asking = [] } = useAsking();
  return (
    <nav
      aria-label="Main"
      className="flex shrink-0 bg-sunken max-md:order-last max-md:border-t md:w-48 md:flex-col md:gap-0.5 md:border-r md:px-2.5 md:pb-2.5"
    >
      <div className="flex h-14 items-center gap-2 px-2 text-[15px] font-semibold tracking-tight max-md:hidden">
        <img src={logo} alt="" className="size-5.5" />
        Runtree
      </div>
      <WorkspaceMenu className="mb-2 px-2 max-md:hidden" />
      <Item to="/today" icon={Sunrise} label="Today" />
      <Item to="/runs" icon={Activity} label="Runs" />
      <Item to="/tasks" icon={ListTodo} label="Tasks" />
      <Item to="/approvals" icon={Inbox} label="Approvals" count={approvals.length + asking.length} />
      <Item to="/workflows" icon={Workflow} label="Workflows" />
      <Item to="/triggers" icon={Zap} label="Triggers" />
      <Item to="/usage" icon={ChartColumn} label="Usage" />
      <Item to="/settings" icon={Settings} label="Settings" />
      <div className="mt-auto pl-2 max-md:hidden">
        <AccountBar />
      </div>
    </nav>
  );
}

function Item({
  to,
  icon: Icon,
  label,
  count = 0,
}: {
  to: string;
  icon: LucideIcon;
  label: string;
  count?: number;
}): ReactNode {
  return (
    <NavLink
      to={to}
      className="relative flex items-center font-medium text-muted hover:text-ink max-md:flex-auto max-md:flex-col max-md:pt-2 max-md:pb-1 max-md:text-[11px] max-md:aria-[current]:text-accent md:h-8 md:gap-2.5 md:rounded-md md:px-2 md:aria-[current]:bg-line md:aria-[current]:text-ink"
    >
      <Icon className="size-5 md:size-4" />
      {label}
      {count > 0 && (
        <span className="min-w-4.5 rounded-full bg-primary px-1 text-center text-[11px] leading-4.5 text-white max-md:absolute max-md:top-1 max-md:left-[56%] md:ml-auto">
          {count}
        </span>
      )}
    </NavLink>
  );
}
