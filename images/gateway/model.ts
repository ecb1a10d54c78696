import { once } from 'node:events';
import http, { type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Grant } from '../../domain/sandbox';

type Model = NonNullable<Grant['model']>;

/** Headers of one hop, and those that carry a credential or would hide one by compression. */
const NOT_FORWARDED =
  /^(host|connection|keep-alive|te|upgrade|transfer-encoding|proxy-.*|authorization|x-api-key|(set-)?cookie|accept-encoding)$/;

/** Sends a call on with the real key in place of the run's token, and streams the reply back. */
export async function forwardModelCall(
  model: Model,
  path: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const url = new URL(model.baseUrl.replace(/\/+$/, '') + path);
  const upstream = (url.protocol === 'https:' ? https : http).request(url, {
    method: request.method,
    headers: { ...forwardable(request.headers, model), [model.keyHeader]: model.key },
  });
  // An agent that hangs up should not be billed for the rest.
  response.once('close', () => response.writableFinished || upstream.destroy());
  upstream.on('error', () => response.headersSent && response.destroy());
  request.pipe(upstream);

  const [reply] = (await once(upstream, 'response')) as [IncomingMessage];
  const status = reply.statusCode ?? 502;
  const headers = forwardable(reply.headers, model);
  if (status < 300) return pipeline(reply, response.writeHead(status, headers));

  // Some providers quote the key that they refuse.
  const body = (await text(reply)).replaceAll(model.key, '[redacted]');
  response
    .writeHead(status, { ...headers, 'content-length': Buffer.byteLength(body), ...retryAdvice(status) })
    .end(body);
}

/** In the providers' own error format, which agents know how to report. */
export function refuse(response: ServerResponse, status: number, message: string): void {
  response
    .writeHead(status, { 'content-type': 'application/json', ...retryAdvice(status) })
    .end(JSON.stringify({ type: 'error', error: { type: 'api_error', message } }));
}

/** Left alone, Claude Code retries a refused key for minutes. */
function retryAdvice(status: number): IncomingHttpHeaders {
  return status === 401 || status === 403 ? { 'x-should-retry': 'false' } : {};
}

function forwardable(headers: IncomingHttpHeaders, { key }: Model): IncomingHttpHeaders {
  return Object.fromEntries(
    Object.entries(headers).filter(
      ([name, value]) => !NOT_FORWARDED.test(name) && !String(value).includes(key),
    ),
  );
}
