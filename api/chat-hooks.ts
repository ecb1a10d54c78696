// The webhooks of Discord and Telegram. They carry no API token: Discord signs its requests, and Telegram sends a secret.
import { promisify } from 'node:util';
import express, { type Request, type RequestHandler, Router } from 'express';
import { Id } from '../domain/common/shapes';
import { Refusal } from '../domain/common/refusal';
import { MB } from '../domain/common/text';
import { takeInteraction } from '../operations/chat/discord';
import { authenticateTelegram, takeUpdate } from '../operations/chat/telegram';
import type { Services } from '../operations/services';

const BODY = { type: () => true, limit: MB };

export function chatHookRouter(services: Services): Router {
  const readJson: RequestHandler = express.json(BODY);
  return Router()
    .post('/hooks/discord/:id', express.raw(BODY), async (request, response) => {
      const signed = {
        body: Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0),
        signature: request.get('X-Signature-Ed25519') ?? '',
        timestamp: request.get('X-Signature-Timestamp') ?? '',
      };
      response.json(await takeInteraction(services, channelIdOf(request), signed));
    })
    .post('/hooks/telegram/:id', async (request, response) => {
      const secret = request.get('X-Telegram-Bot-Api-Secret-Token') ?? '';
      const channel = await authenticateTelegram(services, channelIdOf(request), secret);
      await promisify(readJson)(request, response);
      await takeUpdate(services, channel, request.body as Parameters<typeof takeUpdate>[2]);
      response.end();
    });
}

function channelIdOf({ params }: Request): string {
  const { data: id } = Id.safeParse(params.id);
  if (!id) throw new Refusal('not_found', 'The path does not hold a whole id.');
  return id;
}
