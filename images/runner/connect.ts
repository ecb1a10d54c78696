import { once } from 'node:events';
import { connect } from 'node:net';
import { pipeline } from 'node:stream/promises';

/** Joins stdin and stdout to a port of the sandbox. The first byte that it prints only says that it is connected. */
export async function connectToPort(): Promise<void> {
  // Some servers listen on ::1 alone, and others on 127.0.0.1.
  const socket = connect({ host: 'localhost', port: Number(process.argv[3]), autoSelectFamily: true });
  await once(socket.setNoDelay(), 'connect');
  process.stdout.write('+');
  process.stdin.pipe(socket);
  await pipeline(socket, process.stdout);
  process.stdin.destroy();
}
