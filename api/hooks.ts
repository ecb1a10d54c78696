import { type Request, type Response, Router } from 'express';
import { Refusal } from '../domain/common/refusal';
import { MB } from '../domain/common/text';
import { takeInteraction } from '../operations/chat/discord';
import { authenticateTelegram, takeUpdate } from '../operations/chat/telegram';
import { receiveAppHook } from '../operations/github-apps/hook';
import type { Services } from '../operations/services';
import { receiveHook } from '../operations/triggers/hook';
import type { HookRequest } from '../operations/triggers/kind';
import { RATE_WINDOW_MS } from '../operations/triggers/receive';
import { idInPath, readBytes, readJson } from './input';

export function hookRouter(services: Services): Router {
  return Router()
    .post('/hooks/:triggerId', (request, response) =>
      accept(request, response, async (read) => ({
        deliveryId: (await receiveHook(services, request.params.triggerId, read)).id,
      })),
    )
    .post('/hooks/github/:id', (request, response) =>
      accept(request, response, async (read) => ({
        deliveryIds: await receiveAppHook(services, idInPath(request), read),
      })),
    );
}

async function accept(
  request: Request,
  response: Response,
  receive: (read: (maxBytes: number) => Promise<HookRequest>) => Promise<object>,
): Promise<void> {
  const { headers, query } = request;
  try {
    // The body stays unparsed, since a signature covers the exact bytes.
    const answer = await receive(async (maxBytes) => ({
      headers,
      query,
      body: await readBytes(request, maxBytes),
    }));
    response.status(202).json(answer);
  } catch (error) {
    if (error instanceof Refusal && error.kind === 'too_many') {
      response.set('Retry-After', String(RATE_WINDOW_MS / 1000));
    }
    throw error;
  }
}

/** For Discord and Telegram. These carry no API token: Discord signs its requests, and Telegram sends a secret. */
export function chatHookRouter(services: Services): Router {
  return Router()
    .post('/hooks/discord/:id', async (request, response) => {
      const signed = {
        body: await readBytes(request, MB),
        signature: request.get('X-Signature-Ed25519') ?? '',
        timestamp: request.get('X-Signature-Timestamp') ?? '',
      };
      response.json(await takeInteraction(services, idInPath(request), signed));
    })
    .post('/hooks/telegram/:id', async (request, response) => {
      const secret = request.get('X-Telegram-Bot-Api-Secret-Token') ?? '';
      const channel = await authenticateTelegram(services, idInPath(request), secret);
      const update = await readJson(request, { limit: MB });
      await takeUpdate(services, channel, update as Parameters<typeof takeUpdate>[2]);
      response.end();
    });
}
