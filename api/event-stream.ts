import { pipeline } from 'node:stream/promises';
import type { Request, Response } from 'express';
import { Seq } from '../domain/event';
import { validate } from '../domain/refusal';
import type { LogUpdate } from '../operations/read-events';

export function lastEventId(request: Request): number | undefined {
  return validate(Seq.optional(), request.get('Last-Event-ID'), 'Last-Event-ID');
}

/** Sends a log as server-sent events, no faster than the client reads them. */
export async function sendEventStream(response: Response, updates: AsyncGenerator<LogUpdate>): Promise<void> {
  // Before any header, so that an unknown run is still answered with a problem.
  const first = await updates.next();
  response.writeHead(200, {
    'Content-Type': 'text/event-stream',
    'Cache-Control': 'no-store',
    'X-Accel-Buffering': 'no',
  });

  async function* messages(): AsyncGenerator<string> {
    if (!first.done) yield encode(first.value);
    for await (const update of updates) yield encode(update);
  }
  // Whether the client left or Postgres did, the connection closes, and a client resumes where it was.
  await pipeline(messages, response).catch(() => updates.return(undefined));
}

function encode(update: LogUpdate): string {
  if ('end' in update) return `event: end\ndata: ${JSON.stringify({ status: update.end })}\n\n`;
  // The comment keeps proxies from closing a quiet stream.
  return (
    update.events.map((event) => `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`).join('') || ':\n\n'
  );
}
