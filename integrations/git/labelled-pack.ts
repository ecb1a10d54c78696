// A pack holds no names. Where it needs some, a line of JSON comes before it.
import { MB } from '../../domain/common/text';

export type Chunks = Iterable<Buffer> | AsyncIterable<Buffer>;

const MAX_HEADER_BYTES = 16 * MB;

export async function* withLabel(label: object | undefined, pack: Chunks): AsyncGenerator<Buffer> {
  if (label) yield Buffer.from(`${JSON.stringify(label)}\n`);
  yield* pack;
}

/** The label is empty for a plain pack. */
export async function splitLabel(chunks: Chunks): Promise<{ label: string; pack: AsyncIterable<Buffer> }> {
  const { header, pack } = await splitHeader(chunks, '\n');
  return { label: header, pack };
}

/** What comes before `separator`, unless the pack begins at once. */
export async function splitHeader(
  input: Chunks,
  separator: string,
): Promise<{ header: string; pack: AsyncIterable<Buffer> }> {
  const chunks = withLabel(undefined, input);
  let start = Buffer.alloc(0);
  const isPack = (): boolean => start.toString('latin1', 0, 4) === 'PACK';
  while (!isPack() && !start.includes(separator) && start.length < MAX_HEADER_BYTES) {
    const chunk = await chunks.next();
    if (chunk.done) break;
    start = Buffer.concat([start, chunk.value]);
  }
  const end = isPack() ? -1 : start.indexOf(separator);
  async function* pack(): AsyncGenerator<Buffer> {
    yield start.subarray(end < 0 ? 0 : end + separator.length);
    yield* chunks;
  }
  return { header: start.toString('utf8', 0, Math.max(end, 0)), pack: pack() };
}
