import { CancellationScope, continueAsNew, executeChild, workflowInfo } from '@temporalio/workflow';
import { type RunRef, type RunToStart, startOptions } from '../domain/run/orchestration';
import type { RunStatus } from '../domain/run/status';
import { control, failureOf, wasCancelled } from './activities';
import { Alarm } from './alarm';
import { closeAs, judgeAndPublish } from './close';

/** The history is renewed at the first length while no child is running, and at the second regardless. */
const RENEW_WHEN_IDLE = 1000;
const RENEW_ANYWAY = 20_000;

/** A body of nodes. Postgres decides which run next; this starts each as a child workflow, and waits. */
export async function workflowRun(run: RunRef): Promise<void> {
  const body = new Body(run);
  const status = await body.drive().catch((error: unknown) =>
    CancellationScope.nonCancellable(async () => {
      const fail = (fault: unknown): Promise<RunStatus> =>
        judgeAndPublish(run, { failure: failureOf(fault) });
      if (!wasCancelled(error)) return fail(error);
      // Temporal has passed the cancellation on to the children. They need time to save their work.
      return control
        .recordCancellation(run)
        .then(() => body.drive())
        .catch(fail);
    }),
  );
  if (status === 'renew') return continueAsNew<typeof workflowRun>(run);
  closeAs(status);
}

class Body {
  readonly #alarm = new Alarm();
  #startedThrough = 0;
  #running = 0;

  constructor(private readonly run: RunRef) {}

  async drive(): Promise<RunStatus | 'renew'> {
    while (workflowInfo().historyLength < (this.#running === 0 ? RENEW_WHEN_IDLE : RENEW_ANYWAY)) {
      const progress = await control.advanceWorkflow({ ...this.run, after: this.#startedThrough });
      if ('finished' in progress) return progress.finished;
      this.#startedThrough = progress.through;
      for (const child of progress.start) void this.#execute(child);
      await this.#alarm.wait(progress.waitMs);
    }
    return 'renew';
  }

  async #execute(child: RunToStart): Promise<void> {
    this.#running++;
    // Children outlive a renewal. The sweep then tells of their end, and cancels them if this run is terminated.
    const execution = executeChild(child.executor, { ...startOptions(child), parentClosePolicy: 'ABANDON' });
    // How it ended is in Postgres.
    await execution.catch(() => undefined);
    this.#running--;
    this.#alarm.ring();
  }
}
