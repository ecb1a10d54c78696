import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { wentToReview } from '../../domain/policy/review';
import type { Run } from '../../domain/run/run';
import { Notice } from '../ui/notice';

/** For a task's run that has pushed nothing itself. */
export function ReviewNotice({ run }: { run: Run }): ReactNode {
  return (
    wentToReview(run) && (
      <Notice tone="info">
        By the project's review policy, this work is published only through a review.{' '}
        <Link to={`/runs/${run.continuedInRunId ?? ''}`} className="link underline">
          Open the review
        </Link>
      </Notice>
    )
  );
}
