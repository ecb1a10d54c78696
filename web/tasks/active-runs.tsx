import { useInfiniteQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Run } from '../../domain/run/run';
import type { Task } from '../../domain/task/task';
import { pollWhileQueued } from '../data/places';
import { queries } from '../data/queries';
import { CancelButton } from '../run/cancel-button';
import { QueueNotice } from '../run/queue-notice';
import { Notice } from '../ui/notice';

/** A task's status is only its latest run's. A replay or a trigger can start that one while others still work. */
export function useActiveRuns(taskId: string): Run[] {
  const { data = [] } = useInfiniteQuery({
    ...queries.runs({ taskId, status: 'queued,running,waiting' }),
    refetchInterval: ({ state }) => pollWhileQueued(state.data?.pages.flatMap(({ items }) => items)),
  });
  return data;
}

export function CancelAttemptButton({ run }: { run: Run }): ReactNode {
  // The key keeps an open dialog on the run that it was opened for.
  return <CancelButton key={run.id} runId={run.id} isCancelling={run.cancelRequestedAt !== null} />;
}

/** Says where the latest run waits. If others are active it names them all, and with several, each has its own Cancel. */
export function ActiveRunsNotice({ task }: { task: Task }): ReactNode {
  const active = useActiveRuns(task.id);
  if (active.every(({ attempt }) => attempt >= task.attempt)) {
    return active[0] && <QueueNotice run={active[0]} />;
  }
  return (
    <Notice tone="info">
      <ul aria-label="Active runs" className="space-y-1.5">
        {active.map((run) => (
          <li key={run.id} className="flex items-start justify-between gap-3">
            <span>
              <Link to={`/runs/${run.id}`} className="link underline">
                Attempt #{run.attempt}
              </Link>{' '}
              is still {run.status}.
            </span>
            {active.length > 1 && <CancelAttemptButton run={run} />}
          </li>
        ))}
      </ul>
    </Notice>
  );
}
