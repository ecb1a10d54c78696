import { type ReactNode, useState } from 'react';
import { Button } from '../ui/button';

interface Props<Item> {
  items: Item[];
  count: number;
  /** In the plural. */
  noun: string;
  children: (shown: Item[]) => ReactNode;
}

export function FirstFew<Item>({ items, count, noun, children }: Props<Item>): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  if (items.length === 0) return null;
  return (
    <div className="space-y-1">
      {children(showsAll ? items : items.slice(0, count))}
      {items.length > count && (
        <Button tone="quiet" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? `Show fewer ${noun}` : `Show all ${items.length} ${noun}`}
        </Button>
      )}
    </div>
  );
}
