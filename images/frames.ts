import { asciiJson } from '../domain/common/ascii-json';
import type { Frame } from '../domain/sandbox/sandbox';
import type { Line } from './lines';

export const STARTING_AFRESH =
  'The earlier conversation could not be continued. The agent starts afresh, with the work and what it was asked before.';

export const MAX_LINE_BYTES = 1024 * 1024;

/** Escaping for JSON turns one byte into at most six. */
export const MAX_FRAME_BYTES = 6 * MAX_LINE_BYTES + 1024;

/** Of a bundle that the end frame carries. In Base64 it stays below the 16 KB at which Docker splits a line. */
export const MAX_CARRIED_BYTES = 10 * 1024;

/** What a line counts towards the output limit beside its text: as much as a frame of its own would add. */
const LINE_OVERHEAD_BYTES = 45;

/** Docker and the worker pay for each frame, so lines that come together share frames of up to this size. */
const SHARED_FRAME_BYTES = 16 * 1024;

/** ASCII only, because Docker's log driver splits long lines and damages a character on the edge. */
export function encodeFrame(frame: Frame): string {
  return `${asciiJson(JSON.stringify(frame))}\n`;
}

type OutputFrame = Extract<Frame, { kind: 'stdout' | 'stderr' | 'setup' }>;

/** The frames for these lines, each with the size that it counts towards the output limit. */
export function* encodeLines(
  kind: OutputFrame['kind'],
  at: number,
  lines: Line[],
): Generator<{ frame: string; size: number }> {
  for (const [{ bytes, cut }, ...rest] of grouped(lines)) {
    const more = rest.map((line) => line.bytes.toString());
    const frame = encodeFrame({
      ...{ kind, at, text: bytes.toString() },
      ...(cut && { cut }),
      ...(more.length > 0 && { more }),
    });
    yield { frame, size: frame.length + more.length * LINE_OVERHEAD_BYTES };
  }
}

/** A line that was cut is too long to join others. */
function grouped(lines: Line[]): [Line, ...Line[]][] {
  const groups: [Line, ...Line[]][] = [];
  let room = 0;
  for (const line of lines) {
    const size = line.bytes.length + LINE_OVERHEAD_BYTES;
    if (size <= room) {
      groups.at(-1)?.push(line);
    } else {
      groups.push([line]);
      room = SHARED_FRAME_BYTES;
    }
    room -= size;
  }
  return groups;
}

/** For the runner, to read the output that it has encoded itself, line by line. */
export function decodeFrames(frames: string): Omit<OutputFrame, 'more'>[] {
  return frames
    .split('\n')
    .filter(Boolean)
    .flatMap((line) => {
      const { more = [], ...first } = JSON.parse(line) as OutputFrame;
      return [first, ...more.map((text) => ({ kind: first.kind, at: first.at, text }))];
    });
}
