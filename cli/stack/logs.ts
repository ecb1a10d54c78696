// A server writes straight to its log, so that it outlives the supervisor. So a log cannot be renamed: it is copied, and
// then emptied. A library that rotates would have to stand between the two.
import {
  closeSync,
  existsSync,
  ftruncateSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';

export const MAX_LOG_BYTES = 20 * 1024 * 1024;
const OLDER_LOGS = 3;
const CHUNK_BYTES = 256 * 1024;

/** Moves a full log's lines to `<log>.1`, and those of that file to `<log>.2`. If that fails, the log stays whole. */
export function rotateIfFull(log: string, maxBytes = MAX_LOG_BYTES): void {
  const size = statSync(log, { throwIfNoEntry: false })?.size ?? 0;
  if (size < maxBytes) return;
  const draft = `${log}.draft`;
  try {
    // Of a log that has grown unwatched, as much is kept as the older files would hold.
    moveContent(log, Math.max(size - OLDER_LOGS * maxBytes, 0), draft);
    for (let age = OLDER_LOGS - 1; age >= 1; age--) {
      if (existsSync(`${log}.${age}`)) renameSync(`${log}.${age}`, `${log}.${age + 1}`);
    }
    renameSync(draft, `${log}.1`);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Copies up to the very end, so that only a line written between the last two system calls could be lost. */
function moveContent(log: string, start: number, target: string): void {
  const from = openSync(log, 'r+');
  try {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    writeFileSync(target, '', { mode: 0o600 });
    for (let at = start, read; (read = readSync(from, chunk, 0, CHUNK_BYTES, at)) > 0; at += read) {
      writeFileSync(target, chunk.subarray(0, read), { flag: 'a' });
    }
    ftruncateSync(from);
  } finally {
    closeSync(from);
  }
}
