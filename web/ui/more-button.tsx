import type { ReactNode } from 'react';
import { Button } from './button';

interface Props {
  query: { hasNextPage: boolean; isFetchingNextPage: boolean; fetchNextPage: () => unknown };
}

export function MoreButton({ query }: Props): ReactNode {
  if (!query.hasNextPage) return null;
  return (
    <div className="p-3 text-center">
      <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
        Show more
      </Button>
    </div>
  );
}
