import { writeFileSync } from 'node:fs';

const STDOUT = 1;

/** Blocks until Docker has the frames. `process.stdout` would queue them in memory, and lose them at exit. */
export function printFrames(frames: string): void {
  writeFileSync(STDOUT, frames);
}
