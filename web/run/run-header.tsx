import { useQuery } from '@tanstack/react-query';
import { ExternalLink } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { readsMessages } from '../../domain/run/listening';
import { wentToReview } from '../../domain/policy/review';
import type { Run } from '../../domain/run/run';
import { shownStatus } from '../../domain/run/shown-status';
import { DecideButton } from '../approvals/decide-button';
import { queries } from '../data/queries';
import { LeftAsideNotice } from '../diff/left-aside';
import { StuckApprovals } from '../next-steps/stuck-approvals';
import { LinkButton } from '../ui/button';
import { Notice } from '../ui/notice';
import { DetailHeading } from '../ui/page';
import { StatusBadge } from '../ui/status';
import { CancelButton } from './cancel-button';
import { DeleteButton } from './delete-button';
import { FailureNotice } from './failure-notice';
import { FollowUpButton } from './follow-up-button';
import { PublishButton } from './publish-button';
import { QueueNotice } from './queue-notice';
import { ReplayButton } from './replay-button';
import { RestartButton } from './restart-button';
import { ReviewNotice } from './review-notice';
import { RunBreadcrumbs } from './run-breadcrumbs';
import { RunFacts } from './run-facts';

export function RunHeader({ run }: { run: Run }): ReactNode {
  return (
    <header className="shrink-0 pt-2.5 gutter">
      <RunBreadcrumbs run={run} />
      <DetailHeading title={run.title} actions={<RunActions run={run} />}>
        <StatusBadge status={shownStatus(run)} />
      </DetailHeading>
      <div className="space-y-3">
        <RunFacts run={run} />
        {run.failure ? (
          <FailureNotice run={run}>
            {run.taskId && !run.parentRunId && <Link to={`/tasks/${run.taskId}`}>Open the task</Link>}
          </FailureNotice>
        ) : wentToReview(run) ? (
          <ReviewNotice run={run} />
        ) : (
          run.message && <Notice tone="info">{run.message}</Notice>
        )}
        <QueueNotice run={run} />
        <StuckApprovals runId={run.id} />
        <LeftAsideNotice run={run} />
      </div>
    </header>
  );
}

function RunActions({ run }: { run: Run }): ReactNode {
  const temporal = useQuery(queries.me()).data?.temporalWebUrl;
  return (
    <>
      {temporal && !run.reusedFromRunId && !['if', 'unresolved'].includes(run.spec.type) && (
        <LinkButton
          tone="quiet"
          icon={ExternalLink}
          to={`${temporal}/workflows/${run.id}`}
          target="_blank"
          rel="noreferrer"
          className="max-md:hidden"
        >
          Temporal
        </LinkButton>
      )}
      {run.kind !== 'shell' && !run.input.row && <ReplayButton run={run} />}
      <RestartButton run={run} />
      {!readsMessages(run) && <FollowUpButton run={run} />}
      {!run.failure && <PublishButton run={run} />}
      {!run.finishedAt && <CancelButton runId={run.id} isCancelling={run.cancelRequestedAt !== null} />}
      <DecideButton run={run} />
      <DeleteButton run={run} />
    </>
  );
}
