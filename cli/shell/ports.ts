import { once } from 'node:events';
import type { ClientHttp2Session } from 'node:http2';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { InvalidArgumentError } from '@commander-js/extra-typings';
import { messageOf } from '../../domain/common/text';
import { SHELL_PATHS } from '../../domain/shell/protocol';
import { request } from './connection';
import { withoutSessionCookies } from './session-cookies';

const LOOPBACK = '127.0.0.1';
const MAX_PORT = 65_535;

export interface PortPair {
  /** 0 takes any free port. */
  local: number;
  remote: number;
}

export function collectPorts(text: string, earlier: PortPair[] = []): PortPair[] {
  const [, first, second] = /^(?:(\d+):)?(\d+)$/.exec(text.trim()) ?? [];
  const pair = { local: Number(first ?? second), remote: Number(second) };
  if (pair.local <= MAX_PORT && pair.remote >= 1 && pair.remote <= MAX_PORT) return [...earlier, pair];
  throw new InvalidArgumentError("Write a port such as 3000, or yours and the sandbox's, such as 8080:3000.");
}

/** A port of this machine's loopback that leads to one in the sandbox. */
export class ForwardedPort {
  readonly #server = createServer({ allowHalfOpen: true, noDelay: true }).unref();
  readonly #sockets = new Set<Socket>();
  #forward = (socket: Socket): void => void socket.destroy();

  private constructor(readonly remote: number) {
    this.#server.on('connection', (socket) => this.#forward(socket.on('error', () => undefined)));
  }

  /** Until `leadTo` is called, each connection is closed at once. */
  static async listen({ local, remote }: PortPair): Promise<ForwardedPort> {
    const port = new ForwardedPort(remote);
    await once(port.#server.listen(local, LOOPBACK), 'listening').catch((error: unknown) => {
      const why = (error as NodeJS.ErrnoException).code === 'EADDRINUSE' ? 'is in use' : 'cannot be opened';
      throw new Error(
        `Port ${local} of this machine ${why}. Choose another, or any with --port 0:${remote}.`,
      );
    });
    return port;
  }

  get url(): string {
    const { address, port } = this.#server.address() as AddressInfo;
    return `http://${address}:${port}`;
  }

  /** A browser tries again and again, so a failure is told once until a connection succeeds. */
  leadTo(worker: ClientHttp2Session, tell: (text: string) => void): void {
    let isTold = false;
    const forward = async (socket: Socket): Promise<void> => {
      const app = await request(worker, SHELL_PATHS.port, { port: this.remote });
      isTold = false;
      await Promise.all([pipeline(socket, withoutSessionCookies(), app), pipeline(app, socket)]).catch(() => {
        app.destroy();
        socket.destroy();
      });
    };
    this.#forward = (socket) => {
      this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket)));
      forward(socket).catch((error: unknown) => {
        if (!isTold) tell(messageOf(error));
        isTold = true;
        socket.destroy();
      });
    };
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }
}
