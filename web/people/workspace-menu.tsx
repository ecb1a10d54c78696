import { useQuery } from '@tanstack/react-query';
import { Check, ChevronsUpDown } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import type { ReactNode } from 'react';
import type { Workspace } from '../../domain/people/people';
import { api } from '../data/api';
import { useMe } from '../ui/use-may';
import { peopleQueries } from './queries';

export async function switchTo({ id }: Workspace): Promise<void> {
  await api.call('POST /workspaces/:id/switch', id);
  leaveWorkspace();
}

/** A full load, so that nothing of the last workspace stays in memory. */
export function leaveWorkspace(destination = '/runs'): void {
  location.assign(destination);
}

/** Hidden from someone who has only one workspace. */
export function WorkspaceMenu(): ReactNode {
  const current = useMe()?.workspace;
  const { data: workspaces = [], refetch } = useQuery(peopleQueries.workspaces());
  if (!current || workspaces.length < 2) return null;
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger
        aria-label={`Workspace: ${current.name}`}
        className="mb-2 flex h-8 shrink-0 items-center gap-2 card px-2 font-medium hover:bg-hover max-md:hidden"
      >
        <span className="flex-1 truncate text-left">{current.name}</span>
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
