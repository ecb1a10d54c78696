import { writeFileSync } from 'node:fs';
import { encodeFrame, MAX_LINE_BYTES } from '../frames';

const STDOUT = 1;

/** Blocks until Docker has the frames. `process.stdout` would queue them in memory, and lose them at exit. */
export function printFrames(frames: string): void {
  writeFileSync(STDOUT, frames);
}

export function notify(text: string): void {
  printFrames(encodeFrame({ kind: 'notice', at: Date.now(), text }));
}

export function printPatch(patch: string): void {
  printFrames(
    encodeFrame({ kind: 'debug', at: Date.now(), text: `${patch.slice(0, MAX_LINE_BYTES / 8)}\n` }),
  );
}
