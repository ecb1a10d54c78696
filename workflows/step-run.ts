import type { RunRef } from '../domain/run/orchestration';
import { control } from './activities';
import { closeAs, repeatUntilFinished } from './close';

/** A run that needs no container, such as a wait, a question to a person or an end. */
export async function stepRun(run: RunRef): Promise<void> {
  closeAs(await repeatUntilFinished(run, control.settleStep));
}
