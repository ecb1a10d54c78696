import { setTimeout as delay } from 'node:timers/promises';
import type { Job, Launch, RunnerExit } from '../../domain/sandbox/sandbox';
import { join } from 'node:path';
import { provideCommand } from './packages/commands';
import { COMMANDS } from './packages/places';
import { decodeFrames, encodeFrame, STARTING_AFRESH } from '../frames';
import { BackgroundWatch } from './background/watch';
import { guardCheckout } from './cli-writes';
import { discardConversation, restoreConversation } from './conversation';
import { readModelStatus } from './gateway-link';
import { notify, printFrames } from './print';
import { Steering } from './steering/steering';
import type { Supervisor } from './supervise';

const STATUS_POLL_MS = 250;

/** Continues the agent's conversation where there is one, and starts afresh if there is none or it cannot be read. */
export async function runAgent(job: Job, supervisor: Supervisor): Promise<RunnerExit> {
  provideCommand(join(COMMANDS, 'runtree'), 'runtree');
  steering = new Steering(job, supervisor);
  if (job.steering) await steering.begin();
  const exit = await converse(job, supervisor);
  const { ending } = steering;
  return ending && ['exited', ending.reason].includes(exit.reason) ? ending : exit;
}

let steering: Steering;

async function converse(job: Job, supervisor: Supervisor): Promise<RunnerExit> {
  const output = new HeldOutput();
  if (job.usesGateway) void watchModelStatus(job, supervisor, output);

  if (job.resume) {
    const exit = restoreConversation() ? await resume(job, job.resume, supervisor, output) : undefined;
    if (exit) return exit;
    discardConversation(job);
    notify(STARTING_AFRESH);
  }
  return runCli(job, job.launch, supervisor);
}

async function runCli(
  { limits }: Job,
  launch: Launch,
  supervisor: Supervisor,
  print = printFrames,
): Promise<RunnerExit> {
  const undoWrites = guardCheckout(launch);
  const background = launch.awaitsBackground ? new BackgroundWatch(limits.idleSeconds) : undefined;
  const exit = await supervisor
    .run(launch, {
      print(frames) {
        print(frames);
        background?.read(frames);
        steering.read(frames);
      },
    })
    .finally(() => background?.close());
  if (background?.endedCli && exit.reason === 'exited') exit.exitCode = 0;
  undoWrites(exit.reason === 'exited' && exit.exitCode === 0);
  return exit;
}

/** Undefined if the agent gave up before it did anything, as it does with a conversation that it cannot read. */
async function resume(
  job: Job,
  launch: Launch,
  supervisor: Supervisor,
  output: HeldOutput,
): Promise<RunnerExit | undefined> {
  if (!job.usesGateway) return runCli(job, launch, supervisor);
  const exit = await runCli(job, launch, supervisor, (frames) => output.print(frames));
  const failed = exit.reason === 'exited' && exit.exitCode !== 0;
  const lost = failed && (await readModelStatus(job.token).catch(() => undefined))?.modelCalled === false;
  if (lost) output.printAsDebug();
  else output.release();
  return lost ? undefined : exit;
}

async function watchModelStatus({ token }: Job, supervisor: Supervisor, output: HeldOutput): Promise<void> {
  for (;;) {
    await delay(STATUS_POLL_MS);
    const status = await readModelStatus(token).catch(() => undefined);
    if (status?.modelCalled) output.release();
    if (status?.halted) return supervisor.stop('halted');
  }
}

/** Holds output back until it is clear that it counts, so that a failed start does not read as the run's result. */
class HeldOutput {
  #held: string | null = '';

  print(frames: string): void {
    if (this.#held === null) printFrames(frames);
    else this.#held += frames;
  }

  release(): void {
    if (this.#held) printFrames(this.#held);
    this.#held = null;
  }

  printAsDebug(): void {
    for (const frame of decodeFrames(this.#held ?? '')) printFrames(encodeFrame({ ...frame, kind: 'debug' }));
    this.#held = null;
  }
}
