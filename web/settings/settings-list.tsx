import type { UseQueryResult } from '@tanstack/react-query';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Empty, Loaded } from '../ui/states';
import { type NeedsRole, useMay } from '../ui/use-may';

export interface Entry {
  key: string;
  name: ReactNode;
  detail: ReactNode;
  actions: ReactNode;
}

/** `needs` is for adding, and for each entry's actions. */
interface Props<Item> extends NeedsRole {
  query: UseQueryResult<Item[]>;
  icon: LucideIcon;
  noun: string;
  intro: string;
  add: ReactNode;
  entryOf: (item: Item) => Entry;
}

export function SettingsList<Item>({
  query,
  icon: Icon,
  noun,
  intro,
  add,
  entryOf,
  needs = 'viewer',
}: Props<Item>): ReactNode {
  const mayChange = useMay(needs);
  return (
    <>
      <div className="mb-4 flex items-center justify-between gap-4">
        <p className="text-muted">{intro}</p>
        {mayChange && add}
      </div>
      <div className="card">
        <Loaded query={query}>
          {(items) =>
            items.length === 0 ? (
              <Empty icon={Icon} title={`No ${noun} yet`} />
            ) : (
              <ul aria-label={noun} className="divide-y">
                {items.map(entryOf).map(({ key, name, detail, actions }) => (
                  <li key={key} className="flex items-center py-2.5 pr-2 pl-3">
                    <Icon
                      size={32}
                      strokeWidth={1.75}
                      className="mr-3 shrink-0 rounded-lg bg-hover p-2 text-muted"
                    />
                    <div className="min-w-0 flex-1">
                      <h2 className="flex items-center gap-2 font-medium wrap-anywhere">{name}</h2>
                      <p className="text-xs wrap-anywhere text-muted">{detail}</p>
                    </div>
                    {mayChange && actions}
                  </li>
                ))}
              </ul>
            )
          }
        </Loaded>
      </div>
    </>
  );
}
