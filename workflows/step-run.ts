import { CancellationScope } from '@temporalio/workflow';
import type { RunRef } from '../domain/run/orchestration';
import type { RunStatus } from '../domain/run/status';
import { control } from './activities';
import { Alarm } from './alarm';
import { closeAs, finish, observationOf } from './close';

/** A node that needs no container: an expression, a wait, a signal, a person or an end. */
export async function stepRun(run: RunRef): Promise<void> {
  const status = await untilSettled(run).catch((error: unknown) =>
    CancellationScope.nonCancellable(() => finish({ ...run, ...observationOf(error) })),
  );
  closeAs(status);
}

/** A signal or the timer only wakes it. Postgres says which came first. */
async function untilSettled(run: RunRef): Promise<RunStatus> {
  const alarm = new Alarm();
  for (;;) {
    const settlement = await control.settleStep(run);
    if ('finished' in settlement) return settlement.finished;
    await alarm.wait(settlement.waitMs);
  }
}
