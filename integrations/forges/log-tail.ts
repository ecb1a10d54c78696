import { stripVTControlCharacters } from 'node:util';
import { KB, storable } from '../../domain/common/text';

const TAIL_LENGTH = 8 * KB;
/** More than is kept, since timestamps and colours are taken out afterwards. */
const RAW_BYTES = 4 * TAIL_LENGTH;
const ERROR_MARK = '##[error]';
const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm;

/** The end of a job's log. GitHub marks its errors, and what follows the last one is only clean-up. */
export async function readLogTail(log: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<string> {
  let tail = Buffer.alloc(0);
  let toLastError: Buffer | undefined;
  for await (const chunk of log) {
    const read = Buffer.concat([tail, chunk]);
    const mark = read.lastIndexOf(ERROR_MARK);
    const lineEnd = mark === -1 ? 0 : read.indexOf('\n', mark) + 1 || read.length;
    // A line that ended in an earlier chunk was taken then, with more of what came before it.
    if (lineEnd > tail.length) toLastError = read.subarray(0, lineEnd).subarray(-RAW_BYTES);
    tail = read.subarray(-RAW_BYTES);
  }

  const raw = toLastError ?? tail;
  const text = stripVTControlCharacters(raw.toString()).replace(TIMESTAMP, '').trim();
  const kept = text.slice(-TAIL_LENGTH);
  const isCut = raw.length === RAW_BYTES || kept.length < text.length;
  return storable(isCut ? kept.slice(kept.indexOf('\n') + 1) : kept);
}
