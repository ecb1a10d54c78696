// What passes between a working agent and the people who run it: their messages, its questions, and its giving up.
import { setTimeout as delay } from 'node:timers/promises';
import type { Job, RunnerExit } from '../../../domain/sandbox/sandbox';
import { decodeFrames } from '../../frames';
import { watchModelCalls } from '../gateway-link';
import type { Supervisor } from '../supervise';
import { Calls } from './calls';
import { type Reply, type Request, serveRequests } from './socket';

/** A CLI prints a call's result just before its next request, and either may reach the runner first. */
const OUTPUT_LAG_MS = 200;
/** CLIs write their conversation to disk in the background. */
const SAVE_MS = 500;

export class Steering {
  /** How the run ends, as soon as no tool call is open. */
  ending?: RunnerExit;
  readonly #calls = new Calls();

  constructor(
    private readonly job: Job,
    private readonly supervisor: Supervisor,
  ) {}

  async begin(): Promise<void> {
    await serveRequests((request) => this.#answer(request));
    watchModelCalls({ hosts: [], admit: () => this.#admit(), answered: () => undefined });
  }

  read(frames: string): void {
    for (const { kind, text } of decodeFrames(frames)) if (kind === 'stdout') this.#calls.read(text);
  }

  #answer(request: Request): Reply {
    if (request.action === 'take-messages') return { text: '' };
    if (this.ending) return { refused: true, text: 'Your turn is ending already. Make no further call.' };
    if (request.action === 'give-up') {
      this.ending = { reason: 'gave_up', detail: request.reason };
      return { text: 'You have given up. End your turn now.' };
    }
    if (this.job.questionsLeft === 0) return { refused: true, text: 'This task may ask no more questions.' };
    this.ending = { reason: 'asked', question: request.question };
    return { text: 'Your question is sent. End your turn now: the answer comes as your next message.' };
  }

  async #admit(): Promise<boolean> {
    if (!this.ending) return true;
    await delay(OUTPUT_LAG_MS);
    if (this.#calls.areOpen) return true;
    const { reason } = this.ending;
    setTimeout(() => this.supervisor.stop(reason), SAVE_MS);
    return false;
  }
}
