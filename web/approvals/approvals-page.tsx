import { Inbox } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { PageHeader } from '../ui/page';
import { Button } from '../ui/button';
import { Empty, Loaded } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { ApprovalCard } from './approval-card';
import { useApprovals } from './use-approvals';

/** Each card loads a tree and a diff. */
const CARDS_AT_ONCE = 10;

export function ApprovalsPage(): ReactNode {
  const query = useApprovals();
  const [{ run: firstId }] = useUrlState();
  const [limit, setLimit] = useState(CARDS_AT_ONCE);
  return (
    <>
      <PageHeader title="Approvals" />
      <Loaded query={query}>
        {(approvals) =>
          approvals.length === 0 ? (
            <Empty icon={Inbox} title="Nothing waits for you">
              When a workflow reaches a step that needs a person, it appears here with its diff and its
              checks.
            </Empty>
          ) : (
            <div className="flex-1 bg-sunken p-2 md:p-6">
              <div className="mx-auto max-w-6xl space-y-6">
                {approvals
                  .toSorted((a, b) => Number(b.id === firstId) - Number(a.id === firstId))
                  .slice(0, limit)
                  .map((approval) => (
                    <ApprovalCard key={approval.id} approval={approval} />
                  ))}
                {approvals.length > limit && (
                  <Button onClick={() => setLimit(limit + CARDS_AT_ONCE)}>Show more</Button>
                )}
              </div>
            </div>
          )
        }
      </Loaded>
    </>
  );
}
