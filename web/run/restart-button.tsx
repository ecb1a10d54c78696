import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../domain/run/run';
import { api } from '../data/api';
import { DialogForm } from '../forms/form';
import { DialogButton } from '../ui/dialog';
import { useOpenRun } from './use-open-run';

/** For a workflow's run that has ended. A task is restarted on its own page. */
export function RestartButton({ run }: { run: Run }): ReactNode {
  const openRun = useOpenRun();
  if (run.kind !== 'workflow' || run.parentRunId || !run.finishedAt) return null;
  const restart = async (): Promise<void> => openRun(await api.call('POST /runs/:id/restart', run.id, {}));
  return (
    <DialogButton button={{ icon: RefreshCw, children: 'Restart' }} title={`Restart ${run.title}`}>
      {() => (
        <DialogForm initial={{}} submit={restart} action="Restart">
          <p className="text-muted">
            {run.spec.type === 'batch'
              ? 'The backlog is handed over afresh, on the latest commit of its branch.'
              : "The workflow's latest version starts afresh with the same inputs, on the latest commit of its branch or on the same upload."}{' '}
            It takes over none of this run's work.
          </p>
        </DialogForm>
      )}
    </DialogButton>
  );
}
