import { formatBytes } from '../../domain/common/text';

/** Throws if the chunks take more room. It reads to the end first, or the sender would not hear the refusal. */
export async function* upTo(room: number, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size <= room) yield chunk;
  }
  if (size > room) {
    throw new Error(`it takes ${formatBytes(size)}, and there is room for ${formatBytes(room)}.`);
  }
}
