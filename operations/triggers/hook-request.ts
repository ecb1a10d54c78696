// What the kinds that are called over HTTP have in common.
import { hash, timingSafeEqual } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { parseJson } from '../../domain/common/json';
import { invalid, unauthenticated } from '../../domain/common/refusal';
import type { HookRequest } from './kind';

const STANDARD_SECRET = /^whsec_([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/;

export function headerOf({ headers }: HookRequest, name: string): string | undefined {
  return headers[name]?.toString() || undefined;
}

export function isSameSecret(given: string, secret: string): boolean {
  return timingSafeEqual(hash('sha256', given, 'buffer'), hash('sha256', secret, 'buffer'));
}

/** An empty body is an empty object, as from a bare `curl -X POST`. */
export function parseBody(body: Buffer): unknown {
  const payload = parseJson(new TextDecoder().decode(body).trim() || '{}');
  if (payload === undefined) throw invalid('body', 'must be JSON');
  return payload;
}

export function verifyStandardWebhook(request: HookRequest, secret: string): void {
  const names = ['webhook-id', 'webhook-timestamp', 'webhook-signature'];
  const headers = Object.fromEntries(names.map((name) => [name, headerOf(request, name) ?? '']));
  const key = STANDARD_SECRET.test(secret) ? secret : Buffer.from(secret).toString('base64');
  try {
    new Webhook(key).verify(request.body, headers, { jsonParse: false });
  } catch (error) {
    throw unauthenticated(`The signature was refused: ${(error as Error).message.toLowerCase()}.`);
  }
}
