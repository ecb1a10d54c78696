import { ArrowUpDown } from 'lucide-react';
import type { ReactNode } from 'react';
import { describeWait } from '../../domain/run/queue';
import type { Run } from '../../domain/run/run';
import { api } from '../data/api';
import { DialogForm } from '../forms/form';
import { PriorityField } from '../tasks/priority-field';
import { DialogButton } from '../ui/dialog';
import { Notice } from '../ui/notice';

export function QueueNotice({ run }: { run: Run }): ReactNode {
  if (!run.queue) return null;
  return (
    <Notice tone={run.queue.reason ? 'waiting' : 'info'}>
      <div className="flex flex-wrap items-start justify-between gap-x-4 gap-y-2">
        {describeWait(run.queue)}
        <span className="-my-1.5 empty:hidden">
          <PriorityButton run={run} />
        </span>
      </div>
    </Notice>
  );
}

function PriorityButton({ run: { id, priority } }: { run: Run }): ReactNode {
  return (
    <DialogButton
      button={{ icon: ArrowUpDown, children: 'Change priority' }}
      title="Change the priority"
      description="It holds for this run, and for every step below it."
    >
      {(close) => (
        <DialogForm
          initial={{ priority }}
          submit={(values) => api.call('POST /runs/:id/priority', id, values).then(close)}
          action="Save"
        >
          <PriorityField />
        </DialogForm>
      )}
    </DialogButton>
  );
}
