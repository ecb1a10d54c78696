import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline, Transform } from 'node:stream';
import { scratch } from './repo';

/** A socket in front of the engine, which the test can take away. */
export function dockerProxy() {
  const path = join(scratch(), 'docker.sock');
  const sockets = new Set();
  let hanging = false;
  let unanswered;
  let refusal;
  const server = createServer((client) => {
    sockets.add(client);
    if (hanging) return;
    const engine = connect(process.env.TEST_DOCKER_HOST.replace('unix://', ''));
    client.on('data', (request) => unanswered?.test(request) && engine.unpipe(client));
    const unlessRefused = new Transform({
      transform(request, _, done) {
        if (!refusal?.pattern.test(request)) return done(null, request);
        client.end(
          `HTTP/1.1 500 Error\r\nconnection: close\r\n\r\n${JSON.stringify({ message: refusal.message })}`,
        );
        refusal = undefined;
      },
    });
    pipeline(client, unlessRefused, engine, client, () => sockets.delete(client));
  });
  return {
    host: `unix://${path}`,
    open: () => once(server.listen(path), 'listening'),
    hang() {
      for (const socket of sockets) socket.destroy();
      hanging = true;
    },
    /** Holds back the answers to such requests, and to no others. */
    hangOn: (pattern) => (unanswered = pattern),
    /** Fails the next such request, as the engine would. */
    refuseOnce: (pattern, message) => (refusal = { pattern, message }),
    close() {
      hanging = false;
      unanswered = undefined;
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
