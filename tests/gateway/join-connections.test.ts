import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { Duplex, PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { joinConnections } from '../../domain/network/join-connections';

/** The connection to a server that sends its answer and hangs up. */
async function answering(answer) {
  const server = createServer((socket) => socket.end(answer, () => server.close()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return connect(server.address().port, '127.0.0.1');
}

test('a reader that is slow gets the end of the answer, though the server has hung up', async () => {
  const far = await answering('all of it');
  const farClosed = once(far, 'close');
  let got = '';
  const write = async (chunk, _, done) => {
    await farClosed;
    await setImmediate();
    if (!near.destroyed) got += chunk;
    done();
  };
  const near = new Duplex({ read() {}, write });

  joinConnections(near, far);

  await new Promise((resolve) => near.once('close', resolve));
  expect(got).toBe('all of it');
});

test('a side that fails closes the other, after what it had sent', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const far = connect(server.address().port, '127.0.0.1');
  const near = new Duplex({ read() {}, write: (_, __, done) => done() });
  joinConnections(near, far);
  const [[peer]] = await Promise.all([once(server, 'connection'), once(far, 'connect')]);

  near.push('sent');
  await once(peer, 'readable');
  near.destroy(new Error('reset'));

  expect((await Promise.all([text(peer), once(far, 'close')]))[0]).toBe('sent');
  server.close();
});

test.each([
  ['the near side', (busy, other) => joinConnections(busy, other)],
  ['the far side', (busy, other) => joinConnections(other, busy)],
  ['a filtered side', (busy, other) => joinConnections(busy, other, new PassThrough())],
])('%s is closed too, though it reads only once it has written', async (_name, join) => {
  let unsent = 100;
  let readOn;
  const busy = new Duplex({
    read() {
      if (unsent-- > 0) this.push(Buffer.alloc(65_536));
      else readOn();
    },
    write: (_, __, done) => (readOn = done),
  });
  const other = new Duplex({ read() {}, write() {} });
  other.push('owed');
  join(busy, other);
  await setImmediate();

  other.destroy();

  await new Promise((resolve) => busy.once('close', resolve));
  expect(busy.writableFinished).toBe(true);
});
