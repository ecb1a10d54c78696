// Reads what a request holds. A body is read whatever its Content-Type, since `curl -d` sends one for forms.
import { promisify } from 'node:util';
import express, { type Request, type RequestHandler, type Response } from 'express';
import { invalid, Refusal, refuseFields } from '../domain/common/refusal';
import { Id } from '../domain/common/shapes';
import { formatBytes, messageOf } from '../domain/common/text';

const anyType = (): boolean => true;

export function readJson(
  request: Request,
  options: { limit?: number; strict?: boolean } = {},
): Promise<unknown> {
  return readBody(request, express.json({ type: anyType, ...options }));
}

export async function readBytes(request: Request, limit: number): Promise<Buffer> {
  const body = await readBody(request, express.raw({ type: anyType, limit }));
  return Buffer.isBuffer(body) ? body : Buffer.alloc(0);
}

export async function* streamBytes(request: Request, limit: number): AsyncGenerator<Buffer, void, void> {
  // Express decompresses a body only as a whole.
  if (request.get('Content-Encoding')) return yield await readBytes(request, limit);
  const fits = Number(request.get('Content-Length') ?? 0) <= limit;
  let size = 0;
  try {
    // Read to its end even past the limit, since a client that is still sending may miss the answer.
    for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      if ((size += chunk.length) <= limit && fits) yield chunk;
    }
  } catch {
    throw invalid('body', 'was cut off');
  } finally {
    request.resume();
  }
  if (size > limit) throw tooLarge(limit);
}

function tooLarge(limit: number): Refusal {
  return refuseFields('too_large', [{ field: 'body', message: `must be at most ${formatBytes(limit)}` }]);
}

async function readBody(request: Request, parse: RequestHandler): Promise<unknown> {
  await promisify(parse)(request, request.res as Response).catch((error: unknown) => {
    const { type, limit = 0, status = 500 } = error as { type?: string; limit?: number; status?: number };
    if (type === 'entity.too.large') throw tooLarge(limit);
    // The parser's own message quotes the body, which may hold a secret.
    if (type === 'entity.parse.failed') throw invalid('body', 'must be JSON');
    throw status < 500 ? new Refusal('invalid', messageOf(error)) : error;
  });
  return request.body;
}

export function idInPath({ params }: Request, parameter = 'id'): string {
  const { data: id } = Id.safeParse(params[parameter]);
  if (!id) throw new Refusal('not_found', 'The path does not hold a whole id.');
  return id.toLowerCase();
}
