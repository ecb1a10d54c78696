// The webhooks of Discord and Telegram. They carry no API token: Discord signs its requests, and Telegram sends a secret.
import { Router } from 'express';
import { MB } from '../domain/common/text';
import { takeInteraction } from '../operations/chat/discord';
import { authenticateTelegram, takeUpdate } from '../operations/chat/telegram';
import type { Services } from '../operations/services';
import { idInPath, readBytes, readJson } from './input';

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
