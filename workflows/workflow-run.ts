import { CancellationScope, continueAsNew, executeChild, workflowInfo } from '@temporalio/workflow';
import {
  type Ending,
  type NewChildren,
  type RunRef,
  type RunToStart,
  startOptions,
} from '../domain/run/orchestration';
import { control, failureOf, wasCancelled } from './activities';
import { Alarm } from './alarm';
import { closeAs, judgeAndPublish } from './close';

/** The history is renewed at the first length while no child is running, and at the second regardless. */
const RENEW_WHEN_IDLE = 1000;
const RENEW_ANYWAY = 20_000;

/** A body of nodes. Postgres decides which run next; this starts each as a child workflow, and waits. */
export async function workflowRun(run: RunRef): Promise<NewChildren | undefined> {
  const body = new Body(run);
  const end = await body.drive().catch((error: unknown) =>
    CancellationScope.nonCancellable(async () => {
      const fail = (fault: unknown): Promise<Ending> => judgeAndPublish(run, { failure: failureOf(fault) });
      if (!wasCancelled(error)) return fail(error);
      // Temporal has passed the cancellation on to the children. They need time to save their work.
      return control
        .recordCancellation(run)
        .then(() => body.drive())
        .catch(fail);
    }),
  );
  if (end === 'renew') return continueAsNew<typeof workflowRun>(run);
  return closeAs(end);
}

class Body {
  readonly #alarm = new Alarm();
  #startedThrough = 0;
  #running = 0;

  constructor(private readonly run: RunRef) {}

  async drive(): Promise<Ending | 'renew'> {
    while (!this.#isDueForRenewal()) {
      const progress = await control.advanceWorkflow({ ...this.run, after: this.#startedThrough });
      if ('finished' in progress) return progress;
      this.#start(progress);
      await this.#alarm.wait(progress.waitMs);
    }
    return 'renew';
  }

  #isDueForRenewal(): boolean {
    return workflowInfo().historyLength >= (this.#running === 0 ? RENEW_WHEN_IDLE : RENEW_ANYWAY);
  }

  #start({ start, through }: NewChildren): void {
    // A child's last step and this workflow's own may both name the next node.
    if (through <= this.#startedThrough) return;
    this.#startedThrough = through;
    for (const child of start) void this.#execute(child);
  }

  async #execute(child: RunToStart): Promise<void> {
    this.#running++;
    // Children outlive a renewal. The sweep then tells of their end, and cancels them if this run is terminated.
    const execution = executeChild(child.executor, { ...startOptions(child), parentClosePolicy: 'ABANDON' });
    // How it ended is in Postgres.
    const next = (await execution.catch(() => undefined)) as NewChildren | undefined;
    this.#running--;
    if (next && !this.#isDueForRenewal()) this.#start(next);
    else this.#alarm.ring();
  }
}
