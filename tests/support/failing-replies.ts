// Errors as the providers send them inside a reply whose status is 200.
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';

export const stream = (...events) =>
  events
    .map((event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`)
    .join('');

export const RESPONSE_CREATED = {
  type: 'response.created',
  response: { id: 'resp_1', error: null, usage: null },
};
export const responseFailed = (code, message) => ({
  type: 'response.failed',
  response: { id: 'resp_1', status: 'failed', error: { code, message }, usage: null },
});
export const OVERLOADED = responseFailed('server_is_overloaded', 'Our servers are currently overloaded.');

/** Gives each of `replies` once, and then leads to `modelUrl`. A reply is a stream's text, or a function that writes it. */
export async function failingFirst(replies, modelUrl?) {
  const server = createServer((request, response) => {
    handle.calls++;
    const reply = replies.shift();
    if (reply === undefined) {
      const { method, headers, url } = request;
      const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      return request.pipe(forward(modelUrl + url, { method, headers }, relay));
    }
    response.setHeader('content-type', 'text/event-stream');
    request.resume().on('end', () => (typeof reply === 'string' ? response.end(reply) : reply(response)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const handle = {
    url: `http://127.0.0.1:${server.address().port}`,
    calls: 0,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
  return handle;
}
