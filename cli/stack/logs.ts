// A server writes straight to its log, so that it outlives the supervisor. So the log of a running server cannot be
// renamed: it is copied, and then emptied. A library that rotates would have to stand between the two.
import {
  closeSync,
  existsSync,
  ftruncateSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  statfsSync,
  statSync,
  writeFileSync,
} from 'node:fs';

export const MAX_LOG_BYTES = 20 * 1024 * 1024;
const OLDER_LOGS = 3;
const CHUNK_BYTES = 256 * 1024;

/** Moves a full log's lines to `<log>.1`, and those of that file to `<log>.2`. If that fails, the log stays whole. */
export function rotateIfFull(log: string, maxBytes = MAX_LOG_BYTES): void {
  const size = sizeOf(log);
  if (size < maxBytes) return;
  // The copy must not be what fills the disk.
  const { bavail, bsize } = statfsSync(log);
  if (size > (bavail * bsize) / 2) return;
  moveContent(log, vacateNewest(log));
}

/** For a log that nothing writes to. It takes no time and no room, however large the log has grown. */
export function renameIfFull(log: string, maxBytes = MAX_LOG_BYTES): void {
  if (sizeOf(log) >= maxBytes) renameSync(log, vacateNewest(log));
}

function sizeOf(log: string): number {
  return statSync(log, { throwIfNoEntry: false })?.size ?? 0;
}

/** Returns the name of the newest older log, which is now free. */
function vacateNewest(log: string): string {
  // It is free already after a copy that failed.
  if (existsSync(`${log}.1`)) {
    for (let age = OLDER_LOGS - 1; age >= 1; age--) {
      if (existsSync(`${log}.${age}`)) renameSync(`${log}.${age}`, `${log}.${age + 1}`);
    }
  }
  return `${log}.1`;
}

/** Copies up to the very end, so that only a line written between the last two system calls could be lost. */
function moveContent(log: string, target: string): void {
  const from = openSync(log, 'r+');
  try {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    for (let read; (read = readSync(from, chunk)) > 0;) {
      writeFileSync(target, chunk.subarray(0, read), { flag: 'a', mode: 0o600 });
    }
    ftruncateSync(from);
  } catch (error) {
    rmSync(target, { force: true });
    throw error;
  } finally {
    closeSync(from);
  }
}
