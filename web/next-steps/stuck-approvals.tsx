import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { queries } from '../data/queries';
import { shortId } from '../format';
import { Notice } from '../ui/notice';

/** The approvals that nobody can decide: all of the workspace's, or those in one run. */
export function StuckApprovals({ runId }: { runId?: string }): ReactNode {
  const { data: waiting = [] } = useQuery(queries.approvals());
  return waiting
    .filter(({ id, parentRunId, rootRunId }) => !runId || [id, parentRunId, rootRunId].includes(runId))
    .filter(({ warning }) => warning)
    .map(({ id, rootRunId, title, warning }) => (
      <Notice key={id} tone="waiting">
        <Link to={`/runs/${rootRunId}?step=${id}`} className="font-semibold underline underline-offset-2">
          {title} in run {shortId(rootRunId)}
        </Link>
        . {warning}
      </Notice>
    ));
}
