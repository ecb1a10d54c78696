import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { Repo } from './repo';

/** Serves one package, `greeting`, which exports "hello". */
export async function npmRegistry() {
  const folder = new Repo().write({
    'package/package.json': JSON.stringify({ name: 'greeting', version: '1.0.0' }),
    'package/index.js': "module.exports = 'hello';",
  });
  const tarball = execFileSync('tar', ['-cz', 'package'], { cwd: folder.path });
  const path = '/greeting/-/greeting-1.0.0.tgz';
  let downloads = 0;
  const server = createServer((request, response) => {
    if (request.url !== path) return response.writeHead(404).end();
    downloads++;
    response.end(tarball);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;

  const manifest = { name: 'shop', dependencies: { greeting: '1.0.0' } };
  const locked = {
    version: '1.0.0',
    resolved: `http://${host}${path}`,
    integrity: `sha512-${hash('sha512', tarball, 'base64')}`,
  };
  const packages = { '': manifest, 'node_modules/greeting': locked };
  return {
    host,
    downloads: () => downloads,
    /** Of a project that depends on it. */
    projectFiles: (scripts = {}) => ({
      '.npmrc': `registry=http://${host}/\n`,
      'package.json': JSON.stringify({ ...manifest, scripts }),
      'package-lock.json': JSON.stringify({ name: 'shop', lockfileVersion: 3, packages }),
    }),
    async [Symbol.asyncDispose]() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
