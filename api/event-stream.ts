import { pipeline } from 'node:stream/promises';
import type { Request, Response } from 'express';
import type { Changes } from '../domain/run/change';
import { Seq } from '../domain/run/event';
import { validate } from '../domain/common/refusal';
import type { LogUpdate } from '../operations/runs/read-events';

export function lastEventId(request: Request): number | undefined {
  return validate(Seq.optional(), request.get('Last-Event-ID'), 'Last-Event-ID');
}

export function sendEventStream(response: Response, updates: AsyncGenerator<LogUpdate>): Promise<void> {
  return sendStream(response, 'text/event-stream', updates, encodeUpdate);
}

export function sendChangeStream(response: Response, changes: AsyncGenerator<Changes>): Promise<void> {
  return sendStream(response, 'text/event-stream', changes, (batch) => `data: ${JSON.stringify(batch)}\n\n`);
}

/** Sends no faster than the client reads. */
export async function sendStream<Item>(
  response: Response,
  contentType: string,
  items: AsyncGenerator<Item>,
  encode: (item: Item) => string,
): Promise<void> {
  // Before any header, so that an unknown run is still answered with a problem.
  const first = await items.next();
  response.writeHead(200, {
    'Content-Type': contentType,
    'Cache-Control': 'no-store',
    'X-Accel-Buffering': 'no',
  });

  async function* messages(): AsyncGenerator<string> {
    if (!first.done) yield encode(first.value);
    for await (const item of items) yield encode(item);
  }
  // Whether the client left or Postgres did, the connection closes, and a client resumes where it was.
  await pipeline(messages, response).catch(() => items.return(undefined));
}

function encodeUpdate(update: LogUpdate): string {
  if ('end' in update) return `event: end\ndata: ${JSON.stringify({ status: update.end })}\n\n`;
  // The comment keeps proxies from closing a quiet stream.
  return (
    update.events.map((event) => `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`).join('') || ':\n\n'
  );
}
