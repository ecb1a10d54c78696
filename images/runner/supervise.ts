import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { awakeMs, AwakeTimer } from '../../domain/common/awake-time';
import type { Limits } from '../../domain/sandbox/limits';
import type { Launch, RunnerExit } from '../../domain/sandbox/sandbox';
import { encodeLines } from '../frames';
import { DiskLimit } from './disk-limit';
import { printFrames } from './print';
import { signalEveryone, startProcess } from './process';

/** Between SIGTERM and SIGKILL. Short, because a cancelled container should be gone within two seconds. */
const GRACE_MS = 300;

interface RunOptions {
  /** The kind of its frames, in place of `stdout` and `stderr`. */
  kind?: 'setup';
  print?: (frames: string) => void;
  /** In place of the variables that the programs share. */
  env?: Record<string, string>;
}

/** Runs programs one after another, within the limits that they share, and prints their output. */
export class Supervisor {
  readonly #disk: DiskLimit;
  #stoppedFor?: RunnerExit;
  #interrupt?: () => void;
  #room: number;

  constructor(
    private readonly limits: Limits,
    private readonly env: Record<string, string>,
  ) {
    this.#room = limits.outputMb * 1024 * 1024;
    this.#disk = new DiskLimit(limits.diskMb);
    process.on('SIGTERM', () => this.stop('stopped'));
    // `awakeMs` has counted since the runner claimed the run, so the time limit covers the checkout too.
    new AwakeTimer(limits.timeoutSeconds * 1000 - awakeMs(), () => this.stop('timeout'));
  }

  /** Ends the program that is running, and lets no other start. */
  stop(reason: RunnerExit['reason'], detail?: string): void {
    if (this.#stoppedFor) return;
    this.#stoppedFor = { reason, detail };
    this.#interrupt?.();
  }

  /** When this returns, no other process is alive. */
  async run(
    launch: Launch,
    { kind, print = printFrames, env = this.env }: RunOptions = {},
  ): Promise<RunnerExit> {
    if (this.#stoppedFor) return this.#stoppedFor;

    let kill: NodeJS.Timeout | undefined;
    this.#interrupt = () => {
      signalEveryone(launch.stopSignal ?? 'SIGTERM');
      kill = setTimeout(() => signalEveryone('SIGKILL'), GRACE_MS);
    };
    const idle = new AwakeTimer(this.limits.idleSeconds * 1000, () => this.stop('idle_timeout'));

    const { exited, drained } = startProcess(
      { ...launch, env: { ...env, ...launch.env } },
      (stream, lines) => {
        idle.refresh();
        let frames = '';
        for (const { frame, size } of encodeLines(kind ?? stream, Date.now(), lines)) {
          this.#room -= size;
          if (this.#room < 0) break;
          frames += frame;
        }
        if (frames) print(frames);
        if (this.#room < 0) this.stop('output_limit');
      },
    );

    this.#disk.begin(({ reason, detail }) => this.stop(reason, detail));
    const exitCode = await exited;
    const interruptedFor = this.#stoppedFor as RunnerExit | undefined;
    this.#interrupt = undefined;
    idle.clear();

    // A `tee` gets a moment to finish; a server left in the background must not hold the run open.
    await Promise.race([drained, delay(GRACE_MS)]);
    clearTimeout(kill);
    signalEveryone('SIGKILL');
    await drained;

    await this.#disk.end();
    const stop = interruptedFor ?? (await this.#disk.checkLeftFiles());
    const ending = stop ?? { reason: this.#room < 0 ? 'output_limit' : 'exited' };
    return { ...ending, exitCode, oomKilled: kernelKilledForMemory() };
  }
}

/** Docker's own flag sometimes misses a kill that ends the container straight away. */
function kernelKilledForMemory(): boolean {
  return ['/sys/fs/cgroup/memory.events', '/sys/fs/cgroup/memory/memory.oom_control'].some(
    (file) => existsSync(file) && /^oom_kill [1-9]/m.test(readFileSync(file, 'utf8')),
  );
}
