import { condition, defineSignal, setHandler } from '@temporalio/workflow';
import { WAKE_SIGNAL } from '../domain/run/orchestration';

/** Tells a workflow that it should look at Postgres again. */
export class Alarm {
  #rung = false;

  constructor() {
    setHandler(defineSignal(WAKE_SIGNAL), () => this.ring());
  }

  ring(): void {
    this.#rung = true;
  }

  /** Returns at once if it has rung since the last wait, so a change during a look is never missed. */
  async wait(timeoutMs?: number | null): Promise<void> {
    await (timeoutMs ? condition(() => this.#rung, timeoutMs) : condition(() => this.#rung));
    this.#rung = false;
  }
}
