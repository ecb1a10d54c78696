import { hash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';

export const TEST_CERTIFICATE = join(process.env.TEST_FOLDER, 'tls.crt');

/** A sandbox treats this loopback address like any other host, and asks its proxy for it. */
const ELSEWHERE = '127.0.0.2';

/** A server on loopback that counts its connections. `answer` gives a request's body, or nothing for a 404. */
export async function webServer(scheme, answer = () => 'hello\n', address = ELSEWHERE) {
  async function serve(request, response) {
    const body = await answer(request, response);
    response.writeHead(body === undefined ? 404 : 200).end(body);
  }
  const tls = {
    key: readFileSync(join(process.env.TEST_FOLDER, 'tls.key')),
    cert: readFileSync(TEST_CERTIFICATE),
  };
  const server = scheme === 'https' ? https.createServer(tls, serve) : http.createServer(serve);
  await once(server.listen(0, address), 'listening');

  const { port } = server.address();
  const handle = {
    port,
    host: `${address}:${port}`,
    url: `${scheme}://${address}:${port}`,
    connections: 0,
    [Symbol.asyncDispose]: async () => server.close().closeAllConnections(),
  };
  server.on('connection', () => handle.connections++);
  return handle;
}

/** An npm registry over HTTPS whose one package, greet@1.0.0, exports a text. */
export async function npmRegistry(address?) {
  const manifest = { name: 'greet', version: '1.0.0' };
  const archive = pack();
  archive.entry({ name: 'package/package.json' }, JSON.stringify(manifest));
  archive.entry({ name: 'package/index.js' }, "module.exports = 'hello from the registry';");
  archive.finalize();
  const tarball = gzipSync(await buffer(archive));

  const server = await webServer(
    'https',
    ({ url }) => {
      const dist = { tarball: `${server.url}/greet/-/greet-1.0.0.tgz`, shasum: hash('sha1', tarball) };
      const versions = { '1.0.0': { ...manifest, dist } };
      return {
        '/greet': JSON.stringify({ name: 'greet', 'dist-tags': { latest: '1.0.0' }, versions }),
        '/greet/-/greet-1.0.0.tgz': tarball,
      }[url];
    },
    address,
  );
  return server;
}
