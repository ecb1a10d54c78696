// Green means that the work is there. So a run that succeeded without it is shown apart, though its status is the same.
import type { Task } from '../task/task';
import type { Run } from './run';
import type { RunStatus } from './status';

/** `expected` is the failure of a proof's row that is meant to fail. `partial` is a batch that has lost items. */
export type ShownStatus = RunStatus | 'unchanged' | 'partial' | 'expected';

type ShownRun = Pick<Run, 'status' | 'outcome' | 'spec' | 'parentRunId'>;
type ShownTask = Pick<Task, 'status' | 'outcome' | 'agent' | 'gitWorkflow' | 'workflowRunId'>;

export function shownStatus(run: ShownRun): ShownStatus;
export function shownStatus(runOrTask: ShownRun | ShownTask): ShownStatus | null;
export function shownStatus(of: ShownRun | ShownTask): ShownStatus | null {
  if (of.status === 'failed' && of.outcome === 'expected' && 'spec' in of && of.spec.type === 'sandbox') {
    return 'expected';
  }
  if (of.outcome === 'partial' && 'spec' in of && of.spec.type === 'batch') return 'partial';
  return of.outcome === 'unchanged' && wasMeantToChange(of) ? 'unchanged' : of.status;
}

/** A node that only reads says so, and never has that outcome. A task cannot say so. */
function wasMeantToChange(of: ShownRun | ShownTask): boolean {
  if (!('spec' in of)) return of.workflowRunId !== null || !isPlainScript(of);
  if (of.spec.type === 'sandbox') return of.parentRunId !== null || !isPlainScript(of.spec);
  return of.spec.type === 'workflow' || of.spec.type === 'batch';
}

/** Such as `npm test`. */
function isPlainScript({ agent, gitWorkflow }: Pick<Task, 'agent' | 'gitWorkflow'>): boolean {
  return agent === 'command' && gitWorkflow === 'none';
}
