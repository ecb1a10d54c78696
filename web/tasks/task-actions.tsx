import { Play, RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import { isFinal } from '../../domain/run/status';
import type { Task } from '../../domain/task/task';
import { api } from '../data/api';
import { useOpenRun } from '../run/use-open-run';
import { ActionButton } from '../ui/action-button';
import { ArchiveButton } from '../ui/archive-button';
import { LinkButton } from '../ui/button';
import { CancelAttemptButton, useActiveRuns } from './active-runs';
import { EditAndRestartButton } from './task-dialog';

export function TaskActions({ task }: { task: Task }): ReactNode {
  const openRun = useOpenRun();
  const [active, ...otherActive] = useActiveRuns(task.id);
  const { id, status, latestRunId, workflowRunId, archivedAt } = task;
  if (workflowRunId) {
    return (
      <LinkButton to={`/runs/${workflowRunId}?step=${latestRunId ?? ''}`}>Open its workflow run</LinkButton>
    );
  }
  if (active) return otherActive.length === 0 && <CancelAttemptButton run={active} />;
  if (status && !isFinal(status)) return null;

  const archive = <ArchiveButton of="tasks" id={id} isArchived={archivedAt !== null} />;
  if (archivedAt) return archive;
  const wentWrong = status === 'failed' || status === 'cancelled';
  return (
    <>
      {archive}
      <EditAndRestartButton task={task} label={wentWrong ? 'Edit & restart' : 'Edit & run'} />
      <ActionButton
        tone="primary"
        icon={status ? RotateCcw : Play}
        action={() => api.call('POST /tasks/:id/restart', id).then(openRun)}
      >
        {wentWrong ? 'Restart' : status ? 'Run again' : 'Run'}
      </ActionButton>
    </>
  );
}
