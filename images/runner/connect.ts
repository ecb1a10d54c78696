import { once } from 'node:events';
import { connect } from 'node:net';
import { pipeline } from 'node:stream/promises';

/** Joins stdin and stdout to a port of the sandbox. Once it is connected, it first prints its process id, in four bytes. */
export async function connectToPort(): Promise<void> {
  // Some servers listen on ::1 alone, and others on 127.0.0.1.
  const socket = connect({ host: 'localhost', port: Number(process.argv[3]), autoSelectFamily: true });
  await once(socket.setNoDelay(), 'connect');
  const id = Buffer.alloc(4);
  id.writeUInt32BE(process.pid);
  process.stdout.write(id);
  process.stdin.pipe(socket);
  await pipeline(socket, process.stdout);
  process.stdin.destroy();
}
