import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, existsSync, openSync, readFileSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants as os } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import type { Ending, Job } from '../../domain/sandbox';
import { encodeFrame, MAX_LINE_BYTES } from '../frames';
import { CHECKOUT, PROMPT_FILE } from '../layout';
import { type Line, LineSplitter } from '../lines';
import { printFrames } from './print';

/** Between SIGTERM and SIGKILL. Short, because a cancelled container should be gone within two seconds. */
const GRACE_MS = 300;

const STREAMS = ['stdout', 'stderr'] as const;
type Stream = (typeof STREAMS)[number];

/** Runs the agent within its limits and prints its output. When this returns, no other process is alive. */
export async function superviseAgent(job: Job): Promise<Ending> {
  let reason: Ending['reason'] | undefined;
  let kill: NodeJS.Timeout | undefined;
  const stop = (why: Ending['reason']): void => {
    if (reason) return;
    reason = why;
    signalEveryone('SIGTERM');
    kill = setTimeout(() => signalEveryone('SIGKILL'), GRACE_MS);
  };
  process.on('SIGTERM', () => stop('stopped'));

  const { timeoutSeconds, idleSeconds, outputMb } = job.limits;
  const wallClock = setTimeout(() => stop('timeout'), (timeoutSeconds - process.uptime()) * 1000);
  const idle = setTimeout(() => stop('idle_timeout'), idleSeconds * 1000);

  let room = outputMb * 1024 * 1024;
  const print = (kind: Stream, lines: Line[]): void => {
    idle.refresh();
    let frames = '';
    for (const { bytes, cut } of lines) {
      const frame = encodeFrame({ kind, at: Date.now(), text: bytes.toString(), ...(cut && { cut }) });
      if ((room -= frame.length) < 0) break;
      frames += frame;
    }
    if (frames) printFrames(frames);
    if (room < 0) stop('output_limit');
  };

  const { agent, drained } = launch(job, print);
  const [code, signal] = (await once(agent, 'exit')) as [number | null, NodeJS.Signals];
  clearTimeout(wallClock);
  clearTimeout(idle);
  const ranToItsEnd = !reason;
  reason ??= 'exited';

  // A `tee` gets a moment to finish; a server left in the background must not hold the run open.
  await Promise.race([drained, delay(GRACE_MS)]);
  clearTimeout(kill);
  signalEveryone('SIGKILL');
  await drained;

  if (ranToItsEnd && room < 0) reason = 'output_limit';
  return { reason, exitCode: code ?? 128 + os.signals[signal], oomKilled: kernelKilledForMemory() };
}

/** The agent writes to real pipes, since `> /dev/stderr` fails on the sockets that Node would give it. */
function launch(
  job: Job,
  print: (kind: Stream, lines: Line[]) => void,
): { agent: ChildProcess; drained: Promise<unknown> } {
  execFileSync('mkfifo', STREAMS.map(pipePath));
  const drained = Promise.all(STREAMS.map((stream) => readLines(stream, print)));
  const stdio = [
    openSync(job.promptOnStdin ? PROMPT_FILE : '/dev/null', 'r'),
    ...STREAMS.map((stream) => openSync(pipePath(stream), 'w')),
  ];
  for (const stream of STREAMS) rmSync(pipePath(stream));

  const [program, ...args] = job.command;
  const agent = spawn(program, args, {
    cwd: CHECKOUT,
    env: { ...process.env, ...job.env },
    stdio,
    detached: true,
  });
  for (const descriptor of stdio) closeSync(descriptor);
  return { agent, drained };
}

function pipePath(stream: Stream): string {
  return `/tmp/runtree-${stream}`;
}

async function readLines(stream: Stream, print: (kind: Stream, lines: Line[]) => void): Promise<void> {
  const fd = openSync(pipePath(stream), constants.O_RDONLY | constants.O_NONBLOCK);
  const splitter = new LineSplitter(MAX_LINE_BYTES);
  for await (const chunk of new Socket({ fd, writable: false })) {
    print(stream, splitter.push(chunk as Buffer));
  }
  print(stream, splitter.flush());
}

/** Reaches every process of the container but init and the runner, whatever session it has moved to. */
function signalEveryone(signal: NodeJS.Signals): void {
  try {
    process.kill(-1, signal);
  } catch {
    // None is left.
  }
}

/** Docker's own flag sometimes misses a kill that ends the container straight away. */
function kernelKilledForMemory(): boolean {
  return ['/sys/fs/cgroup/memory.events', '/sys/fs/cgroup/memory/memory.oom_control'].some(
    (file) => existsSync(file) && /^oom_kill [1-9]/m.test(readFileSync(file, 'utf8')),
  );
}
