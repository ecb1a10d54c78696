// Reads what a request holds. A body is read whatever its Content-Type, since `curl -d` sends one for forms.
import { promisify } from 'node:util';
import express, { type Request, type RequestHandler, type Response } from 'express';
import { invalid, Refusal, refuseFields } from '../domain/common/refusal';
import { Id } from '../domain/common/shapes';
import { formatBytes } from '../domain/common/text';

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

async function readBody(request: Request, parse: RequestHandler): Promise<unknown> {
  await promisify(parse)(request, request.res as Response).catch((error: unknown) => {
    const { type, limit = 0 } = error as { type?: string; limit?: number };
    if (type === 'entity.too.large') {
      throw refuseFields('too_large', [{ field: 'body', message: `must be at most ${formatBytes(limit)}` }]);
    }
    // The parser's own message quotes the body, which may hold a secret.
    throw type === 'entity.parse.failed' ? invalid('body', 'must be JSON') : error;
  });
  return request.body;
}

export function idInPath({ params }: Request): string {
  const { data: id } = Id.safeParse(params.id);
  if (!id) throw new Refusal('not_found', 'The path does not hold a whole id.');
  return id.toLowerCase();
}
