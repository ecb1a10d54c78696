// A repository's tests as its developers run them: in a clone, with this machine's Node.js and no Runtree.
// They are strangers' code, so they run as `nobody`, with a home of their own, and can reach only the registry.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { extraAuthorities, npmRegistry } from '../activities/containers/image';

export const LIMIT_SECONDS = 600;

const NOBODY = 65_534;
const PROXY_PORT = 3128;

/** In a network of its own, whose proxy port leads to a socket. Every process ends with the script. */
const ISOLATED = `ip link set lo up
node --eval 'net.createServer((a) => stream.pipeline(a, net.connect(process.argv[1]), a, () => {})).listen(${PROXY_PORT}, "127.0.0.1")' "$1" &
until ss --listening --tcp --numeric | grep --quiet :${PROXY_PORT}; do sleep 0.05; done
setpriv --reuid ${NOBODY} --regid ${NOBODY} --clear-groups timeout ${LIMIT_SECONDS} bash -exc "$2" 2>&1`;

/** Worked out apart from Runtree's own detection, which is what the benchmark tests. */
export function commandsFor(clone: string): { install: string; test: string } {
  const has = (name: string): boolean => existsSync(join(clone, name));
  const manifest = JSON.parse(readFileSync(join(clone, 'package.json'), 'utf8'));
  const locked = has('pnpm-lock.yaml') ? 'pnpm@10' : has('yarn.lock') ? 'yarn@1' : 'npm';
  const [manager, version] = (manifest.packageManager ?? locked).split('+')[0].split('@');

  const isLaterYarn = manager === 'yarn' && !version.startsWith('1');
  // Yarn 1 hands over to a later Yarn that is checked in.
  const spec = !isLaterYarn
    ? `${manager}@${version}`
    : has('.yarn/releases')
      ? 'yarn@1'
      : `@yarnpkg/cli-dist@${version}`;
  const install = manager === 'npm' && has('package-lock.json') ? 'npm ci' : `${manager} install`;
  return {
    install: version ? `npm install --global '${spec}'; hash -r; ${install}` : install,
    test: !manifest.scripts?.test && manager === 'npm' ? 'npm test --workspaces' : `${manager} test`,
  };
}

export async function testInPlainClone(source: string): Promise<{ passed: boolean; log: string }> {
  if (process.getuid() !== 0) {
    throw new Error('Only root can give the tests a user and a network of their own.');
  }
  const folder = mkdtempSync(join(tmpdir(), 'runtree-plain-'));
  const [clone, home, socket] = ['repo', 'home', 'proxy.sock'].map((name) => join(folder, name));
  const proxy = registryProxy().listen(socket);
  try {
    execFileSync('cp', ['--archive', source, clone]);
    const env = furnish(home);
    chmodSync(folder, 0o755);
    execFileSync('chown', ['--recursive', `${NOBODY}:${NOBODY}`, clone, home]);

    const { install, test } = commandsFor(source);
    const namespaces = ['--net', '--pid', '--mount-proc', '--kill-child'];
    const script = ['bash', '-ec', ISOLATED, 'bash', socket, `${install}; ${test}`];
    const child = spawn('unshare', [...namespaces, ...script], {
      cwd: clone,
      env,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const [log, [exitCode]] = await Promise.all([text(child.stdout), once(child, 'close')]);
    return { passed: exitCode === 0, log };
  } finally {
    proxy.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Makes the home, and returns the variables. */
function furnish(home: string): Record<string, string> {
  mkdirSync(home);
  writeFileSync(join(home, 'ca.pem'), extraAuthorities());
  writeFileSync(join(home, '.npmrc'), `registry=${npmRegistry()}\nprefix=${home}\naudit=false\n`);
  const proxy = `http://127.0.0.1:${PROXY_PORT}`;
  const proxies = ['HTTP_PROXY', 'HTTPS_PROXY', 'http_proxy', 'https_proxy', 'YARN_HTTPS_PROXY'];
  return {
    HOME: home,
    PATH: `${home}/bin:${dirname(process.execPath)}:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin`,
    LANG: 'C.UTF-8',
    NODE_EXTRA_CA_CERTS: join(home, 'ca.pem'),
    YARN_NPM_REGISTRY_SERVER: npmRegistry().replace(/\/$/, ''),
    // node-gyp cannot download the headers.
    npm_config_nodedir: join(process.execPath, '../..'),
    NO_PROXY: 'localhost,127.0.0.1,::1',
    ...Object.fromEntries(proxies.map((name) => [name, proxy])),
  };
}

function registryProxy(): ReturnType<typeof createServer> {
  const { hostname, port } = new URL(npmRegistry());
  // Yarn 1 goes to the registry that its lockfile names.
  const allowed = [`${hostname}:${port || 443}`, 'registry.yarnpkg.com:443'];
  return createServer((_, response) => response.writeHead(403).end()).on('connect', ({ url }, client) => {
    client.on('error', () => client.destroy());
    if (!allowed.includes(url)) return void client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    const [host, number] = url.split(':');
    client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    pipeline(client, connect(Number(number), host), client, () => undefined);
  });
}
