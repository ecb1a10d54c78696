import { asciiJson } from '../domain/common/ascii-json';
import type { Frame } from '../domain/sandbox/sandbox';

export const STARTING_AFRESH =
  'The earlier conversation could not be continued. The agent starts afresh, with the work and what it was asked before.';

export const MAX_LINE_BYTES = 1024 * 1024;

/** Escaping for JSON turns one byte into at most six. */
export const MAX_FRAME_BYTES = 6 * MAX_LINE_BYTES + 1024;

/** ASCII only, because Docker's log driver splits long lines and damages a character on the edge. */
export function encodeFrame(frame: Frame): string {
  return `${asciiJson(JSON.stringify(frame))}\n`;
}

type OutputFrame = Extract<Frame, { kind: 'stdout' | 'stderr' | 'setup' }>;

/** For the runner, to read the lines of output that it has encoded itself. */
export function decodeFrames(frames: string): OutputFrame[] {
  return frames
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line) as OutputFrame);
}
