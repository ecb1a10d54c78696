import { useQuery } from '@tanstack/react-query';
import { Check, ChevronsUpDown } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import type { ReactNode } from 'react';
import type { Workspace } from '../../domain/people/people';
import { api } from '../data/api';
import { useMe } from '../ui/use-may';
import { peopleQueries } from './queries';

/** Kept, since a tab that is leaving also notices that its session has moved, and then leaves again. */
let lastDestination = '/today';

export async function switchTo({ id }: Workspace, destination?: string): Promise<void> {
  await api.call('POST /workspaces/:id/switch', id);
  leaveWorkspace(destination);
}

/** A full load, so that nothing of the last workspace stays in memory. */
export function leaveWorkspace(destination = lastDestination): void {
  lastDestination = destination;
  location.assign(destination);
}

/** Names the open workspace, and lets someone who has others switch. */
export function WorkspaceMenu({ className }: { className: string }): ReactNode {
  const current = useMe()?.workspace;
  const { data: workspaces = [], refetch } = useQuery(peopleQueries.workspaces());
  if (!current) return null;
  const classes = `flex h-8 shrink-0 items-center gap-2 font-medium ${className}`;
  const name = <span className="flex-1 truncate text-left">{current.name}</span>;
  if (workspaces.length < 2) {
    return (
      <p title="Workspace" className={`text-muted ${classes}`}>
        {name}
      </p>
    );
  }
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger
        aria-label={`Workspace: ${current.name}`}
        className={`hover:bg-hover md:card ${classes}`}
      >
        {name}
        <ChevronsUpDown size={13} className="shrink-0 text-muted" />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align="start"
          sideOffset={4}
          className="z-30 max-h-80 min-w-43 overflow-y-auto card p-1 shadow-lg"
        >
          <DropdownMenu.RadioGroup value={current.id}>
            {workspaces.map((workspace) => (
              <DropdownMenu.RadioItem
                key={workspace.id}
                value={workspace.id}
                // The only refusal is for a workspace that is no longer one's own.
                onSelect={() => void switchTo(workspace).catch(() => refetch())}
                className="relative cursor-pointer rounded py-1.5 pr-3 pl-7 outline-none data-highlighted:bg-hover"
              >
                <DropdownMenu.ItemIndicator className="absolute top-2 left-2 text-accent">
                  <Check size={14} />
                </DropdownMenu.ItemIndicator>
                {workspace.name}
              </DropdownMenu.RadioItem>
            ))}
          </DropdownMenu.RadioGroup>
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
