import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import tls from 'node:tls';
import { freePort } from '../../cli/stack/ports';
import { scratch } from './repo';
import { until } from './until';
import { TEST_CERTIFICATE } from './web-server';

/** Runtree treats this loopback address like any other machine's. */
const OUTSIDE = '127.0.0.2';
const PROXYS_ADDRESS = '127.0.0.3';

/** A server beyond the company's firewall: it takes connections only from the proxy, and leads them to `target`. */
export async function outsideServer(scheme, ALPNProtocols = ['http/1.1']) {
  const sockets = new Set();
  function serve(socket) {
    sockets.add(socket);
    if (socket.remoteAddress !== PROXYS_ADDRESS) return socket.destroy();
    handle.connections++;
    pipeline(socket, net.connect(Number(handle.target.split(':').at(-1)), '127.0.0.1'), socket, () => {});
  }
  const key = readFileSync(join(process.env.TEST_FOLDER, 'tls.key'));
  const server =
    scheme === 'https'
      ? tls.createServer({ key, cert: readFileSync(TEST_CERTIFICATE), ALPNProtocols }, serve)
      : net.createServer(serve);
  await once(server.listen(0, OUTSIDE), 'listening');

  const host = `${OUTSIDE}:${server.address().port}`;
  const handle = {
    scheme,
    host,
    url: `${scheme}://${host}`,
    /** A URL or an address on 127.0.0.1. */
    target: undefined,
    connections: 0,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
  return handle;
}

/** A real tinyproxy that asks for a login and reaches only these servers. As is usual, it tunnels only to those with TLS. */
export async function companyProxy(servers) {
  const folder = scratch();
  const [port, password] = [await freePort(), randomUUID()];
  const allowed = servers.map(({ host }) => `^(http://)?${host.replaceAll('.', '\\.')}(/|$)`);
  writeFileSync(join(folder, 'filter'), allowed.join('\n'));
  const config = [
    'Listen 127.0.0.1',
    `Port ${port}`,
    `Bind ${PROXYS_ADDRESS}`,
    `BasicAuth runtree ${password}`,
    `Filter "${join(folder, 'filter')}"`,
    'FilterURLs On',
    'FilterType ere',
    'FilterDefaultDeny Yes',
    ...servers
      .filter(({ scheme }) => scheme === 'https')
      .map(({ host }) => `ConnectPort ${host.split(':')[1]}`),
  ];
  writeFileSync(join(folder, 'config'), `${config.join('\n')}\n`);

  const child = spawn('tinyproxy', ['-d', '-c', join(folder, 'config')], { stdio: 'ignore' });
  await once(child, 'spawn');
  await until('the proxy to listen', async () => {
    const socket = net.connect(port, '127.0.0.1');
    return once(socket, 'connect').finally(() => socket.destroy());
  });
  return {
    url: `http://runtree:${password}@127.0.0.1:${port}`,
    password,
    close: () => child.kill('SIGKILL'),
  };
}
