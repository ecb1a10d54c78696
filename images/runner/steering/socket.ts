// How the `runtree` command and the CLIs' hooks reach the runner: one JSON value each way.
import { once } from 'node:events';
import { connect, createServer, type Server } from 'node:net';
import { json } from 'node:stream/consumers';
import type { Asked } from '../../../domain/sandbox/asking';
import { unlessItThrows } from '../unless-it-throws';

/** Abstract, so that no cleaning of a folder removes it. */
const SOCKET = '\0runtree-runner';

export interface HookRequest {
  action: 'take-messages';
  inSubagent: boolean;
  /** The tool that was called, from a CLI that does not say whether a subagent called it. */
  tool?: string | undefined;
  /** Whether the CLI saves the hook's words with its conversation. */
  isSaved: boolean;
}

export type Request =
  { action: 'ask'; question: Asked } | { action: 'give-up'; reason: string } | HookRequest;

export interface Reply {
  text: string;
  refused?: true;
}

export async function serveRequests(answer: (request: Request) => Reply): Promise<Server> {
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    let received = '';
    socket.setEncoding('utf8').on('data', (text: string) => (received += text));
    socket.on('error', () => socket.destroy());
    socket.on('end', () => {
      const request = unlessItThrows(() => JSON.parse(received) as Request);
      socket.end(request ? JSON.stringify(answer(request)) : '');
    });
  });
  await once(server.listen(SOCKET), 'listening');
  return server;
}

/** Undefined in a gate or a shell, where nothing listens. */
export async function askRunner(request: Request): Promise<Reply | undefined> {
  return json(connect(SOCKET).end(JSON.stringify(request))).catch(() => undefined) as Promise<
    Reply | undefined
  >;
}
