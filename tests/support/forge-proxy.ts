import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';

/**
 * Stands between Runtree and a forge. For each call, `meddle` may answer 'drop', which lets the forge act and
 * loses its reply, or a status, or `[status, headers]`, to answer in the forge's place. It may also take its time.
 */
export async function forgeProxy(target, meddle) {
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const verdict = await meddle(`${method} ${url}`);
    if (typeof verdict === 'number') return response.writeHead(verdict).end('{}');
    if (Array.isArray(verdict)) return response.writeHead(...verdict).end('{}');
    const onward = forward(target + url, { method, headers }, (reply) =>
      verdict === 'drop'
        ? response.destroy()
        : reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    [Symbol.asyncDispose]: async () => server.close().closeAllConnections(),
  };
}
