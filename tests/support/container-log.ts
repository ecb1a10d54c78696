// The way of a program's output into events, with the test choosing where each stream of bytes is split.
import { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { FrameReader } from '../../activities/containers/frame-events';
import { readLog } from '../../activities/containers/log';
import { encodeFrame, encodeLines, MAX_LINE_BYTES } from '../../images/frames';
import { LineSplitter } from '../../images/lines';
import { anyCuts, chunksOf } from './chunks';

/** In the runner's pipe, in Docker's log driver, and on the socket to the worker. */
export const anySplits = fc.record({ pipe: anyCuts, driver: anyCuts, socket: anyCuts });
export const UNSPLIT = { pipe: [], driver: [], socket: [] };

export const EXIT_FRAME = encodeFrame({ kind: 'end', at: 0, ending: { reason: 'exited', exitCode: 0 } });

/** What the runner prints for a program's stdout. */
export function framesOf(stdout, { pipe }) {
  const splitter = new LineSplitter(MAX_LINE_BYTES);
  const reads = chunksOf(Buffer.from(stdout), pipe).map((chunk) => splitter.push(chunk));
  return [...reads, splitter.flush()]
    .flatMap((lines) => [...encodeLines('stdout', 0, lines)])
    .map(({ frame }) => frame)
    .join('');
}

export function multiplexed(payloads) {
  return Buffer.concat(
    payloads.flatMap((payload) => {
      const header = Buffer.of(1, 0, 0, 0, 0, 0, 0, 0);
      header.writeUInt32BE(payload.length, 4);
      return [header, payload];
    }),
  );
}

/** The lines that a worker reads from a container that has printed this. */
export async function linesOf(printed, { driver, socket }) {
  async function* arriving() {
    for (const chunk of chunksOf(multiplexed(chunksOf(Buffer.from(printed), driver)), socket)) {
      yield chunk;
      // Chunks that arrive together would be joined again.
      await nextTurn();
    }
  }
  const container = { logs: async () => Readable.from(arriving()) };

  const lines = [];
  for await (const batch of readLog(container, new AbortController().signal)) lines.push(...batch.lines);
  return lines;
}

/** Without an agent, the program is a command. */
export async function eventsOf(agent, stdout, splits) {
  const reader = new FrameReader(agent);
  const lines = await linesOf(framesOf(stdout, splits) + EXIT_FRAME, splits);
  return lines
    .flatMap((line) => reader.read(line))
    .flatMap(({ more = [], ...event }) => [event, ...more.map((text) => ({ ...event, text }))]);
}
