// Server-sent events. Whatever closes the connection, a client resumes where it was.
import { pipeline, Readable, Transform } from 'node:stream';
import type { Request } from 'express';
import { validate } from '../domain/common/refusal';
import { type Changes, HEARTBEAT_MS } from '../domain/run/change';
import { Seq } from '../domain/run/event';
import type { LogUpdate } from '../operations/runs/read-events';
import type { StreamedAnswer } from './answer';

/** Keeps proxies from closing a quiet stream. */
const COMMENT = ':\n\n';

export function lastEventId(request: Request): number | undefined {
  return validate(Seq.optional(), request.get('Last-Event-ID'), 'Last-Event-ID');
}

export function eventStream<Item>(
  items: AsyncIterable<Item>,
  encode: (item: Item) => string,
): StreamedAnswer {
  async function* messages(): AsyncGenerator<string> {
    for await (const item of items) yield encode(item);
  }
  return { stream: Readable.from(messages()) };
}

/** Cannot be resumed. Closing the answer destroys `bytes` at once. */
export function bytesAsEvents(bytes: Readable): StreamedAnswer {
  const stream = new Transform({
    transform: (chunk: Buffer, _encoding, done) => done(null, `data: ${chunk.toString('base64')}\n\n`),
  });
  const heartbeat = setInterval(() => stream.push(COMMENT), HEARTBEAT_MS);
  stream.push(COMMENT);
  return { stream: pipeline(bytes, stream, () => clearInterval(heartbeat)) };
}

export function encodeChanges(changes: Changes): string {
  return `data: ${JSON.stringify(changes)}\n\n`;
}

export function encodeLogUpdate(update: LogUpdate): string {
  if ('end' in update) return `event: end\ndata: ${JSON.stringify({ status: update.end })}\n\n`;
  return (
    update.events.map((event) => `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`).join('') || COMMENT
  );
}
