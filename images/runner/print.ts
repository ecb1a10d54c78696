import { writeFileSync } from 'node:fs';
import { encodeFrame } from '../frames';

const STDOUT = 1;

/** Blocks until Docker has the frames. `process.stdout` would queue them in memory, and lose them at exit. */
export function printFrames(frames: string): void {
  writeFileSync(STDOUT, frames);
}

export function notify(text: string): void {
  printFrames(encodeFrame({ kind: 'notice', at: Date.now(), text }));
}

/** Of a version or an install that the repository asks for and does not get. If the run fails, its message repeats the text. */
export function notifyMisfit(text: string): void {
  printFrames(encodeFrame({ kind: 'notice', at: Date.now(), text, misfit: true }));
}
