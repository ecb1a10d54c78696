import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import type { ClientHttp2Session } from 'node:http2';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { SHELL_PATHS } from '../../domain/shell/protocol';
import { request } from './connection';

const { stdin, stdout, stderr } = process;

export const hasTerminal = (): boolean => stdin.isTTY && stdout.isTTY;

/** Joins this process's input and output to bash in the sandbox, until bash has exited. */
export async function runBash(worker: ClientHttp2Session): Promise<void> {
  try {
    await (hasTerminal() ? inTerminal(worker) : throughPipes(worker));
  } finally {
    stdin.unpipe().pause();
  }
}

async function inTerminal(worker: ClientHttp2Session): Promise<void> {
  const size = (): Record<string, number> => ({ rows: stdout.rows, columns: stdout.columns });
  const resize = (): void =>
    void request(worker, SHELL_PATHS.resize, size()).then(
      (stream) => stream.end().resume(),
      () => undefined,
    );

  stdout.on('resize', resize);
  stdin.setRawMode(true);
  // Node's raw mode still adds a return to each line feed, which misplaces the cursor of an editor.
  spawnSync('stty', ['-opost'], { stdio: ['inherit', 'ignore', 'ignore'] });
  try {
    const bash = await request(worker, SHELL_PATHS.terminal, size());
    stdin.pipe(bash);
    await copy(bash, stdout);
  } finally {
    stdin.setRawMode(false);
    stdout.off('resize', resize);
  }
}

async function throughPipes(worker: ClientHttp2Session): Promise<void> {
  const pushed = once(worker, 'stream').then(([errors]) => copy(errors as Readable, stderr));
  const output = request(worker, SHELL_PATHS.terminal).then((bash) => copy(stdin.pipe(bash), stdout));
  await Promise.all([pushed, output]);
}

async function copy(from: Readable, to: NodeJS.WriteStream): Promise<void> {
  from.pipe(to, { end: false });
  await finished(from, { writable: false });
}
