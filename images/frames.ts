import type { Frame } from '../domain/sandbox';

export const MAX_LINE_BYTES = 1024 * 1024;

/** A byte takes at most six to escape. */
export const MAX_FRAME_BYTES = 6 * MAX_LINE_BYTES + 1024;

/** ASCII only, because Docker's log driver splits long lines and damages a character on the edge. */
export function encodeFrame(frame: Frame): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(frame).replace(/[\u007f-\uffff]/g, escape)}\n`;
}
