import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, mkdirSync, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants as os } from 'node:os';
import { dirname, join } from 'node:path';
import type { Launch } from '../../domain/sandbox/sandbox';
import { MAX_LINE_BYTES } from '../frames';
import { AGENT_HOME, CHECKOUT } from '../layout';
import { type Line, LineSplitter } from '../lines';
import { programEnv } from './packages/commands';
import { unlessItThrows } from './unless-it-throws';

const STREAMS = ['stdout', 'stderr'] as const;
export type Stream = (typeof STREAMS)[number];

type Listener = (stream: Stream, lines: Line[]) => void;

/** The process gets real pipes and a real file, since `> /dev/stderr` fails on the sockets that Node would give it. */
export function startProcess(
  { command: [program, ...args], env, files = {}, stdin }: Launch,
  listener: Listener,
): { exited: Promise<number>; drained: Promise<unknown> } {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(AGENT_HOME, path)), { recursive: true });
    writeFileSync(join(AGENT_HOME, path), content);
  }

  const folder = mkdtempSync('/tmp/runtree-');
  const input = stdin === undefined ? '/dev/null' : join(folder, 'stdin');
  writeFileSync(input, stdin ?? '');
  execFileSync('mkfifo', STREAMS, { cwd: folder });
  const drained = Promise.all(
    STREAMS.map((stream) => readLines(join(folder, stream), (lines) => listener(stream, lines))),
  );
  const stdio = [openSync(input, 'r'), ...STREAMS.map((stream) => openSync(join(folder, stream), 'w'))];
  rmSync(folder, { recursive: true });

  const child = spawn(program, args, {
    cwd: CHECKOUT,
    // opencode trusts PWD over its real folder.
    env: { ...process.env, PWD: CHECKOUT, ...programEnv(env) },
    stdio,
    detached: true,
  });
  for (const descriptor of stdio) closeSync(descriptor);
  const exit = once(child, 'exit') as Promise<[number | null, NodeJS.Signals]>;
  return { exited: exit.then(([code, signal]) => code ?? 128 + os.signals[signal]), drained };
}

async function readLines(pipe: string, listener: (lines: Line[]) => void): Promise<void> {
  const fd = openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK);
  const splitter = new LineSplitter(MAX_LINE_BYTES);
  for await (const chunk of new Socket({ fd, writable: false })) listener(splitter.push(chunk as Buffer));
  listener(splitter.flush());
}

/** Reaches every process of the container but init and the runner, whatever session it has moved to. */
export function signalEveryone(signal: NodeJS.Signals): void {
  unlessItThrows(() => process.kill(-1, signal));
}
