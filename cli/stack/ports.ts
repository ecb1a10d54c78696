import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { succeeds } from '../../domain/common/succeeds';
import { readStackRecord, updateStackRecord } from '../../server/home';

export const LOOPBACK = '127.0.0.1';

export async function isFree(port: number, host = LOOPBACK): Promise<boolean> {
  const server = createServer();
  if (!(await succeeds(once(server.listen(port, host), 'listening')))) return false;
  await once(server.close(), 'close');
  return true;
}

/** Below the range of outgoing connections, one of which could take the port while its server restarts. */
export async function freePort(taken: number[] = []): Promise<number> {
  for (;;) {
    const port = randomInt(20_000, 32_000);
    if (!taken.includes(port) && (await isFree(port))) return port;
  }
}

/** The port that this install used last time, unless something else has it now. */
export async function stablePort(home: string, name: string): Promise<number> {
  const { ports = {} } = readStackRecord(home);
  const last = ports[name];
  if (last && (await isFree(last))) return last;
  const port = await freePort(Object.values(ports));
  updateStackRecord(home, { ports: { ...ports, [name]: port } });
  return port;
}
