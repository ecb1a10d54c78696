import { writeSync } from 'node:fs';
import { encodeFrame } from '../frames';

const STDOUT = 1;
const NEVER_CHANGED = new Int32Array(new SharedArrayBuffer(4));

/** Blocks until Docker has the frames. `process.stdout` would queue them in memory, and lose them at exit. */
export function printFrames(frames: string): void {
  for (let rest = Buffer.from(frames); rest.length > 0;) {
    try {
      rest = rest.subarray(writeSync(STDOUT, rest));
    } catch (error) {
      // Any use of `process.stdout`, even by Node.js itself, makes a full pipe refuse a write.
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
      Atomics.wait(NEVER_CHANGED, 0, 0, 1);
    }
  }
}

export function notify(text: string): void {
  printFrames(encodeFrame({ kind: 'notice', at: Date.now(), text }));
}

/** Of a version or an install that the repository asks for and does not get. If the run fails, its message repeats the text. */
export function notifyMisfit(text: string): void {
  printFrames(encodeFrame({ kind: 'notice', at: Date.now(), text, misfit: true }));
}
