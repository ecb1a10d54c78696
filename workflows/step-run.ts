import type { NewChildren, RunRef } from '../domain/run/orchestration';
import { control } from './activities';
import { closeAs, repeatUntilFinished } from './close';

/** A run that needs no container, such as a wait, a question to a person or an end. */
export async function stepRun(run: RunRef): Promise<NewChildren | undefined> {
  return closeAs(await repeatUntilFinished(run, control.settleStep));
}
