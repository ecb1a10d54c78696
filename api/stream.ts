import { once } from 'node:events';
import { finished, type Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Response } from 'express';

/** An answer that is sent while it is read, and so is never whole in memory. */
export interface StreamedAnswer {
  stream: Readable;
  /** In bytes, where it is known. */
  length?: number;
}

/** Sends no faster than the client reads. A failure cuts the connection, so that a part never passes for the whole. */
export async function sendStream(response: Response, { stream, length }: StreamedAnswer): Promise<void> {
  finished(response, () => stream.destroy());
  // Before any header, so that an early failure, such as an unknown run, is still answered with a problem.
  await once(stream, 'readable');
  response.set({ 'Cache-Control': 'no-store', 'X-Accel-Buffering': 'no' });
  if (length !== undefined) response.set('Content-Length', String(length));
  response.strictContentLength = true;
  // As an iterator, since a pipe would throw a wrong length where nothing can catch it.
  await pipeline(stream.iterator(), response).catch((error: unknown) => {
    const clientLeft = (error as NodeJS.ErrnoException).code === 'ERR_STREAM_PREMATURE_CLOSE';
    if (!clientLeft) throw error;
  });
}
