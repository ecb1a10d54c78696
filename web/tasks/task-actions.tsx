import { Play, RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import { isFinal } from '../../domain/run/status';
import type { Task } from '../../domain/task/task';
import { api } from '../data/api';
import { CancelButton } from '../run/cancel-button';
import { useOpenRun } from '../run/use-open-run';
import { ActionButton } from '../ui/action-button';
import { ArchiveButton } from '../ui/archive-button';
import { LinkButton } from '../ui/button';
import { EditAndRestartButton } from './task-dialog';

export function TaskActions({ task }: { task: Task }): ReactNode {
  const openRun = useOpenRun();
  const { id, status, latestRunId, workflowRunId, archivedAt } = task;
  if (workflowRunId) {
    return (
      <LinkButton to={`/runs/${workflowRunId}?step=${latestRunId ?? ''}`}>Open its workflow run</LinkButton>
    );
  }
  if (status && latestRunId && !isFinal(status)) return <CancelButton runId={latestRunId} />;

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
