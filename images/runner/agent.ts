import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Job, Launch, RunnerExit } from '../../domain/sandbox/sandbox';
import { decodeFrames, encodeFrame, STARTING_AFRESH } from '../frames';
import { BackgroundWatch } from './background/watch';
import { guardCheckout } from './cli-writes';
import { discardConversation, restoreConversation } from './conversation';
import { readModelStatus } from './gateway-link';
import { provideCommand } from './packages/commands';
import { COMMANDS } from './packages/places';
import { notify, printFrames } from './print';
import { runScript } from './steering/script';
import { Steering } from './steering/steering';
import type { Supervisor } from './supervise';

const STATUS_POLL_MS = 250;

interface Context {
  job: Job;
  supervisor: Supervisor;
  /** A script has none. */
  steering?: Steering | undefined;
}

/** Runs the agent until it has ended its turn, and has no message left to read. */
export async function runAgent(job: Job, supervisor: Supervisor): Promise<RunnerExit> {
  provideCommand(join(COMMANDS, 'runtree'), 'runtree');
  if (job.isScriptTask) return runScript(supervisor, () => start({ job, supervisor }));
  if (!job.steering) return start({ job, supervisor });

  const steering = new Steering(job, job.steering, supervisor);
  await steering.begin();
  const context = { job, supervisor, steering };
  const exit = await goOn(context, await start(context));
  const { ending } = steering;
  return ending && ['exited', ending.reason].includes(exit.reason) ? ending : exit;
}

/** Continues the agent's conversation where there is one, and starts afresh if there is none or it cannot be read. */
async function start(context: Context): Promise<RunnerExit> {
  const { job } = context;
  const output = new HeldOutput();
  if (job.usesGateway) void watchModelStatus(context, output);

  if (job.resume) {
    const exit = restoreConversation() ? await resume(context, job.resume, output) : undefined;
    if (exit) return exit;
    discardConversation(job);
    notify(STARTING_AFRESH);
  }
  return runCli(context, job.launch);
}

/** Starts the CLI again for a message that came too late for a hook. If that fails to start, its answer stands. */
async function goOn(context: Context & { steering: Steering }, last: RunnerExit): Promise<RunnerExit> {
  const launch = context.steering.nextLaunch(last);
  if (!launch) return last;

  const output = new HeldOutput();
  context.steering.onAnswer = () => output.release();
  const exit = await runCli(context, launch, (frames) => output.print(frames));
  if (!output.isHeld) return goOn(context, exit);
  output.printAsDebug();
  return exit.reason === 'exited' ? last : exit;
}

async function runCli(
  { job, supervisor, steering }: Context,
  launch: Launch,
  print = printFrames,
): Promise<RunnerExit> {
  const undoWrites = guardCheckout(launch);
  const background = launch.awaitsBackground ? new BackgroundWatch(job.limits.idleSeconds) : undefined;
  const exit = await supervisor
    .run(launch, {
      print(frames) {
        print(frames);
        background?.read(frames);
        steering?.read(frames);
      },
    })
    .finally(() => background?.close());
  if (background?.endedCli && exit.reason === 'exited') exit.exitCode = 0;
  undoWrites((exit.reason === 'exited' && exit.exitCode === 0) || exit.reason === steering?.ending?.reason);
  return exit;
}

/** Undefined if the agent gave up before it did anything, as it does with a conversation that it cannot read. */
async function resume(context: Context, launch: Launch, output: HeldOutput): Promise<RunnerExit | undefined> {
  const { job } = context;
  if (!job.usesGateway) return runCli(context, launch);
  const exit = await runCli(context, launch, (frames) => output.print(frames));
  const failed = exit.reason === 'exited' && exit.exitCode !== 0;
  const lost = failed && (await readModelStatus(job.token).catch(() => undefined))?.modelCalled === false;
  if (lost) output.printAsDebug();
  else output.release();
  return lost ? undefined : exit;
}

async function watchModelStatus({ job, supervisor }: Context, output: HeldOutput): Promise<void> {
  for (;;) {
    await delay(STATUS_POLL_MS);
    const status = await readModelStatus(job.token).catch(() => undefined);
    if (status?.modelCalled) output.release();
    if (status?.halted) return supervisor.stop('halted');
  }
}

/** Holds output back until it is clear that it counts, so that a failed start does not read as the run's result. */
class HeldOutput {
  #held: string | null = '';

  get isHeld(): boolean {
    return this.#held !== null;
  }

  print(frames: string): void {
    if (this.#held === null) printFrames(frames);
    else this.#held += frames;
  }

  release(): void {
    if (this.#held) printFrames(this.#held);
    this.#held = null;
  }

  printAsDebug(): void {
    for (const { at, text } of decodeFrames(this.#held ?? '')) {
      printFrames(encodeFrame({ kind: 'debug', at, text }));
    }
    this.#held = null;
  }
}
