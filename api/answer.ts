import { once } from 'node:events';
import { finished, type Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Response } from 'express';
import { type FileAnswer, startFileAnswer } from './file-answer';
import { ANY_FILE, type Parsed, type RouteSpec } from './routes/spec';

/** An answer that is sent while it is read, and so is never whole in memory. */
export interface StreamedAnswer {
  stream: Readable;
  /** In bytes, where it is known. */
  length?: number;
}

/** What a route's handler returns. Without an answer, that only names the subject in the audit log. */
export type Result<Spec> = Spec extends { answer: string }
  ? Spec['answer'] extends typeof ANY_FILE
    ? FileAnswer
    : StreamedAnswer
  : Spec extends { answer: object }
    ? Parsed<Spec, 'answer'>
    : unknown;

export async function sendAnswer(
  { answer, creates }: Partial<RouteSpec>,
  response: Response,
  result: unknown,
): Promise<void> {
  if (!answer) response.status(204).end();
  else if (typeof answer !== 'string') response.status(creates ? 201 : 200).json(result);
  else if (answer === ANY_FILE) await sendFile(response, result as FileAnswer);
  else await sendStream(response.setHeader('Content-Type', contentType(answer)), result as StreamedAnswer);
}

async function sendFile(response: Response, file: FileAnswer): Promise<void> {
  const bytes = startFileAnswer(response, file);
  if (bytes) await sendStream(response, bytes);
  else response.end();
}

/** An event stream is UTF-8 by definition, and takes no charset. */
function contentType(mediaType: string): string {
  return /^text\/(?!event-stream)/.test(mediaType) ? `${mediaType}; charset=utf-8` : mediaType;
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
