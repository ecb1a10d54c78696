import { promisify } from 'node:util';
import express, { type Request, type RequestHandler, type Response, Router } from 'express';
import { Refusal, refuseFields } from '../domain/common/refusal';
import { formatBytes } from '../domain/common/text';
import type { Services } from '../operations/services';
import { receiveHook } from '../operations/triggers/hook';
import type { HookRequest } from '../operations/triggers/kind';
import { RATE_WINDOW_MS } from '../operations/triggers/receive';

export function hookRouter(services: Services): Router {
  return Router().post('/hooks/:triggerId', async (request, response) => {
    try {
      const { id } = await receiveHook(services, request.params.triggerId, (maxBytes) =>
        read(request, response, maxBytes),
      );
      response.status(202).json({ deliveryId: id });
    } catch (error) {
      if (error instanceof Refusal && error.kind === 'too_many') {
        response.set('Retry-After', String(RATE_WINDOW_MS / 1000));
      }
      throw error;
    }
  });
}

/** Reads the body unparsed, whatever its Content-Type, since a signature covers the exact bytes. */
async function read(request: Request, response: Response, limit: number): Promise<HookRequest> {
  const parse: RequestHandler = express.raw({ type: () => true, limit });
  await promisify(parse)(request, response).catch((error: unknown) => {
    if ((error as { status?: number }).status !== 413) throw error;
    throw refuseFields('too_large', [{ field: 'body', message: `must be at most ${formatBytes(limit)}` }]);
  });
  const body: unknown = request.body;
  return {
    headers: request.headers,
    query: request.query,
    body: Buffer.isBuffer(body) ? body : Buffer.alloc(0),
  };
}
