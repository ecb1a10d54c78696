import { Webhook } from 'standardwebhooks';
import { readRetryAfter } from '../../domain/channel/notification';
import { fetchFor, type Endpoint, SendError } from './network';

/** Signed as Standard Webhooks describes. A retry has the same id, and a new time and signature. */
export async function sendWebhook(endpoint: Endpoint<'webhook'>, id: string, payload: object): Promise<void> {
  const body = JSON.stringify(payload);
  const now = new Date();
  await postJson(endpoint, body, {
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Webhook(endpoint.credentials.signingSecret).sign(id, now, body),
  });
}

export async function postJson(
  endpoint: Endpoint<'webhook' | 'slack'>,
  body: string,
  headers = {},
): Promise<void> {
  const response = await fetchFor(endpoint)(endpoint.credentials.url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'user-agent': 'Runtree', ...headers },
    body,
  });
  const answer = await response.text().catch(() => '');
  if (response.ok) return;

  // Slack names the cause in one word. A longer answer may quote the URL, which is a secret.
  const cause = /^[a-z_]{1,60}$/.test(answer) ? `: ${answer}` : '';
  throw new SendError(`The server answered ${response.status}${cause}`, {
    retryAfterMs: readRetryAfter(response.headers.get('retry-after'), Date.now()),
  });
}
