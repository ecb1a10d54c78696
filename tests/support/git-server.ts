import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Server, utils } from 'ssh2';
import { scratch } from './repo';

const { PATH, TEST_FOLDER } = process.env;

/** Serves the tests' repositories with git's own HTTP backend, to those who know the token. */
export async function httpGitServer(scheme, { token, onRequest = () => {} }) {
  async function serve(request, response) {
    const given = Buffer.from(request.headers.authorization?.split(' ')[1] ?? '', 'base64').toString();
    onRequest(given);
    if (token && !given.endsWith(`:${token}`)) {
      return response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    }

    const [PATH_INFO, QUERY_STRING] = request.url.split('?');
    const {
      'content-type': CONTENT_TYPE,
      'content-encoding': HTTP_CONTENT_ENCODING,
      'git-protocol': GIT_PROTOCOL,
    } = request.headers;
    const cgi = {
      PATH_INFO,
      QUERY_STRING,
      CONTENT_TYPE,
      HTTP_CONTENT_ENCODING,
      GIT_PROTOCOL,
      REQUEST_METHOD: request.method,
    };
    const backend = spawn('git', ['http-backend'], {
      env: { PATH, GIT_PROJECT_ROOT: TEST_FOLDER, GIT_HTTP_EXPORT_ALL: '1', REMOTE_USER: 'test', ...cgi },
    });
    request.pipe(backend.stdin);
    const reply = await buffer(backend.stdout);
    const split = reply.indexOf('\r\n\r\n');
    const headers = Object.fromEntries(
      String(reply.subarray(0, split))
        .split('\r\n')
        .map((line) => line.split(': ')),
    );
    response.writeHead(parseInt(headers.Status ?? '200'), headers).end(reply.subarray(split + 4));
  }

  const tls = {
    key: readFileSync(join(TEST_FOLDER, 'tls.key')),
    cert: readFileSync(join(TEST_FOLDER, 'tls.crt')),
  };
  const server = scheme === 'https' ? https.createServer(tls, serve) : http.createServer(serve);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    urlOf: (repo) => `${scheme}://127.0.0.1:${server.address().port}/${basename(repo.path)}`,
    [Symbol.asyncDispose]: async () => server.close().closeAllConnections(),
  };
}

export function sshKey(passphrase = '') {
  const path = join(scratch(), 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', passphrase, '-f', path]);
  return { private: readFileSync(path, 'utf8'), public: readFileSync(`${path}.pub`, 'utf8') };
}

/** Serves them over SSH, to the holder of one key. `lfsEndpoint` gives the answer to git-lfs-authenticate. */
export async function sshGitServer(userKey, lfsEndpoint?) {
  const hostKey = sshKey();
  const allowed = utils.parseKey(userKey.public);
  const server = new Server({ hostKeys: [hostKey.private] }, (client) => {
    client.on('error', () => {});
    client.on('authentication', (attempt) => {
      const known = attempt.method === 'publickey' && attempt.key.data.equals(allowed.getPublicSSH());
      if (known && (!attempt.signature || allowed.verify(attempt.blob, attempt.signature) === true)) {
        attempt.accept();
      } else attempt.reject(['publickey']);
    });
    client.on('session', (accept) =>
      accept().on('exec', (open, _reject, { command }) => {
        const channel = open();
        if (command.startsWith('git-lfs-authenticate ')) {
          channel.write(JSON.stringify(lfsEndpoint(command)));
          channel.exit(0);
          return void channel.end();
        }
        const [, service, path] = /^git-(\S+) '(.*)'/.exec(command);
        const git = spawn('git', [service, join(TEST_FOLDER, path)], {
          env: { PATH },
        });
        channel.pipe(git.stdin.on('error', () => {}));
        git.stdout.pipe(channel, { end: false });
        git.on('close', (code) => {
          channel.exit(code);
          channel.end();
        });
      }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return {
    urlOf: (repo) => `ssh://git@127.0.0.1:${port}/${basename(repo.path)}`,
    knownHosts: (key = hostKey) => `[127.0.0.1]:${port} ${key.public}`,
    [Symbol.asyncDispose]: async () => void server.close(),
  };
}
