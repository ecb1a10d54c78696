import { once } from 'node:events';
import { PassThrough, Readable } from 'node:stream';
import express from 'express';
import { sendStream } from '../../api/answer';

/** Serves one answer, and keeps what sending it threw. */
async function serve(answer) {
  const errors = [];
  let sent;
  const app = express().get('/', (_request, response) => {
    sent = sendStream(response, answer).catch((error) => {
      errors.push(error.code ?? error.message);
      if (!response.destroyed) response.sendStatus(500);
    });
  });
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    errors: () => sent.then(() => errors),
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}

test.each([
  [['ab', 'cd'], 4],
  [['ab', 'cd'], undefined],
  [[], 0],
])('%j is sent whole, with the length %s', async (chunks, length) => {
  using server = await serve({ stream: Readable.from(chunks), length });
  const response = await fetch(server.url);
  expect(response.headers.get('content-length')).toBe(length?.toString() ?? null);
  expect(await response.text()).toBe(chunks.join(''));
  expect(await server.errors()).toEqual([]);
});

test('a failure before the first byte leaves the status open', async () => {
  const stream = new Readable({ read: () => stream.destroy(new Error('Unreadable')) });
  using server = await serve({ stream, length: 4 });
  expect((await fetch(server.url)).status).toBe(500);
});

test.each([
  ['fails', undefined, (stream) => stream.destroy(new Error('Unreadable')), 'Unreadable'],
  ['ends short of its length', 4, (stream) => stream.end(), 'ERR_HTTP_CONTENT_LENGTH_MISMATCH'],
  ['passes its length', 4, (stream) => stream.end('cde'), 'ERR_HTTP_CONTENT_LENGTH_MISMATCH'],
])('a stream that %s cuts the connection', async (_, length, spoil, error) => {
  const stream = new PassThrough();
  stream.write('ab');
  using server = await serve({ stream, length });
  const response = await fetch(server.url);
  spoil(stream);
  await expect(response.text()).rejects.toThrow('terminated');
  expect(await server.errors()).toEqual([error]);
});

test('a client that leaves ends a stream that is waiting for more', async () => {
  const stream = new PassThrough();
  stream.write('ab');
  using server = await serve({ stream });
  await (await fetch(server.url)).body.cancel();
  expect(await server.errors()).toEqual([]);
  expect(stream.destroyed).toBe(true);
});
