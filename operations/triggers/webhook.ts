import { unauthenticated } from '../../domain/common/refusal';
import { formatBytes, MB } from '../../domain/common/text';
import { headerOf, isSameSecret, parseBody, verifyStandardWebhook } from './hook-request';
import type { HookRequest, Kind } from './kind';

export const webhook: Kind<'webhook'> = {
  hook: {
    maxBytes: MB,
    receive(request, secret) {
      const isSigned = headerOf(request, 'webhook-signature') !== undefined;
      if (isSigned) verifyStandardWebhook(request, secret);
      else verifyToken(request, secret);

      // A signature covers its own id, so a replayed request cannot pass as a new one.
      const key = headerOf(request, 'webhook-id') ?? headerOf(request, 'idempotency-key');
      const summary = `${isSigned ? 'Signed request' : 'Request'} ${key ?? ''} of ${formatBytes(request.body.length)}`;
      return { key, summary, payload: parseBody(request.body) };
    },
  },
  defaultInputs: { payload: '${{ payload }}' },
  interpret: () => ({}),
};

/** The token may be in the query, because some senders cannot set headers. */
function verifyToken(request: HookRequest, secret: string): void {
  const bearer = /^Bearer +(.+)$/i.exec(headerOf(request, 'authorization') ?? '')?.[1];
  const token = bearer ?? request.query.token;
  if (typeof token !== 'string') {
    throw unauthenticated(
      "Sign the request as Standard Webhooks describes, or send the trigger's secret as `Authorization: Bearer`.",
    );
  }
  if (!isSameSecret(token, secret)) {
    throw unauthenticated("The token is not this trigger's secret.");
  }
}
