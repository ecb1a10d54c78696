import { Router } from 'express';
import { Refusal } from '../domain/common/refusal';
import type { Services } from '../operations/services';
import { receiveHook } from '../operations/triggers/hook';
import { RATE_WINDOW_MS } from '../operations/triggers/receive';
import { readBytes } from './input';

export function hookRouter(services: Services): Router {
  return Router().post('/hooks/:triggerId', async (request, response) => {
    try {
      const { params, headers, query } = request;
      // The body stays unparsed, since a signature covers the exact bytes.
      const { id } = await receiveHook(services, params.triggerId, async (maxBytes) => ({
        headers,
        query,
        body: await readBytes(request, maxBytes),
      }));
      response.status(202).json({ deliveryId: id });
    } catch (error) {
      if (error instanceof Refusal && error.kind === 'too_many') {
        response.set('Retry-After', String(RATE_WINDOW_MS / 1000));
      }
      throw error;
    }
  });
}
