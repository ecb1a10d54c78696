// The API's part of a terminal: it passes bytes between the person who opened the shell and the worker.
import { Readable } from 'node:stream';
import { conflict, Refusal } from '../../domain/common/refusal';
import type { Actor } from '../../domain/common/shapes';
import { HEARTBEAT_MS, WINDOW_BYTES } from '../../domain/shell/protocol';
import type { Run } from '../../domain/run/run';
import { readRun } from '../../store/runs';
import type { Services } from '../services';
import { CONNECTION_CLOSED, endShell } from './end';

/** A client that keeps to its window never comes near this. */
const MAX_UNREAD_BYTES = 8 * WINDOW_BYTES.output;

export function channelsOf(runId: string): Record<'input' | 'output', string> {
  return { input: `shell_input_${runId}`, output: `shell_output_${runId}` };
}

/** Returns what the worker sends. The shell lasts only for as long as that stream is open. */
export async function attachShell(services: Services, actor: Actor, runId: string): Promise<Readable> {
  const { relay, log } = services;
  const { finishedAt } = await readOwnShell(services, actor, runId);
  if (finishedAt) throw conflict('The shell has ended. Open a new one on its run.');
  const channels = channelsOf(runId);

  const output = new Readable({ read: () => undefined });
  const stopListening = await relay.listen(channels.output, {
    data: (bytes) => (output.readableLength > MAX_UNREAD_BYTES ? output.destroy() : output.push(bytes)),
    lost: () => output.destroy(),
  });
  const beat = (): void => void relay.send(channels.input, Buffer.alloc(0)).catch(() => undefined);
  const heartbeat = setInterval(beat, HEARTBEAT_MS);

  return output.once('close', () => {
    clearInterval(heartbeat);
    stopListening();
    endShell(services, runId, CONNECTION_CLOSED).catch((err: unknown) =>
      log.warn({ runId, err }, 'A shell was not ended; left to its worker'),
    );
  });
}

export async function sendToShell(
  services: Services,
  actor: Actor,
  runId: string,
  bytes: Buffer,
): Promise<void> {
  await readOwnShell(services, actor, runId);
  await services.relay.send(channelsOf(runId).input, bytes);
}

async function readOwnShell({ db }: Services, actor: Actor, runId: string): Promise<Run> {
  const run = await readRun(db, actor, runId);
  if (!run.input.shell) throw conflict('This run is no shell. Open a shell on it first.');
  if (run.input.shell.userId !== actor.userId) {
    throw new Refusal('forbidden', 'Only the person who opened a shell may use it. Open one of your own.');
  }
  return run;
}
