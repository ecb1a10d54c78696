import { Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../domain/run/run';
import { LinkButton } from '../ui/button';
import { useApprovals } from './use-approvals';

/** Leads to the decision that this run, or one below it, waits for. */
export function DecideButton({ run }: { run: Run }): ReactNode {
  const approval = useApprovals().data?.find(({ id, parentRunId, rootRunId }) =>
    [id, parentRunId, rootRunId].includes(run.id),
  );
  return (
    approval && (
      <LinkButton tone="primary" icon={Inbox} to={`/approvals?run=${approval.id}`}>
        Review and decide
      </LinkButton>
    )
  );
}
