import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import type { Duplex, Writable } from 'node:stream';
import { finished, pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import type Docker from 'dockerode';
import { z } from 'zod';
import { messageOf } from '../../domain/common/text';
import { SHELL_PATHS, STREAM_WINDOW_BYTES, WINDOW_BYTES } from '../../domain/shell/protocol';
import { RUNTIME } from '../../images/layout';
import { unwrap } from '../containers/log';
import { bashCommand, killCommand, leaveCommand } from './job';

const Uint16 = z.coerce.number().pipe(z.int().min(0).max(65_535));
const Size = z.object({ rows: Uint16, columns: Uint16 });

/** Each forwarded connection is a process in the sandbox. More connections wait for their turn. */
const MAX_STREAMS = 100;
const EXIT_POLL_MS = 20;

/** Answers the CLI's requests with programs that Docker starts in the sandbox, as its user and within its limits. */
export class TerminalServer {
  #bash?: Promise<Docker.Exec>;
  #lastResize: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly container: Docker.Container,
    private readonly onActivity: () => void,
  ) {}

  serve(link: Duplex): void {
    const settings = { initialWindowSize: STREAM_WINDOW_BYTES, maxConcurrentStreams: MAX_STREAMS };
    createServer({ settings })
      .on('session', (session) =>
        session.once('close', () => link.destroy()).setLocalWindowSize(WINDOW_BYTES.input),
      )
      .on('stream', (stream: ServerHttp2Stream, headers) => {
        this.#answer(stream.on('error', ignore), headers).catch((error: unknown) => refuse(stream, error));
      })
      .emit('connection', link);
  }

  async #answer(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): Promise<void> {
    const path = headers[':path'];
    if (path === SHELL_PATHS.terminal && !this.#bash) {
      return this.#runBash(stream, Size.safeParse(headers).data);
    }
    if (path === SHELL_PATHS.port) return this.#connect(stream, Uint16.parse(headers.port));
    if (path !== SHELL_PATHS.resize) throw new Error(`There is no ${String(path)}`);
    await this.#resize(Size.parse(headers));
    stream.respond({}, { endStream: true });
  }

  async #runBash(stream: ServerHttp2Stream, size?: z.infer<typeof Size>): Promise<void> {
    const Tty = size !== undefined;
    this.#bash = this.container.exec({ Cmd: bashCommand(Tty), Tty, ...ATTACHED, AttachStderr: true });
    const exec = await this.#bash;
    const socket = await start(exec, stream, Tty);
    if (size) await this.#resize(size);
    const errors = Tty ? undefined : await pushErrors(stream);
    stream.respond();

    pipeline(this.#watch(stream), socket, { end: !Tty }).catch(ignore);
    // The socket fails if bash exits with input unread.
    await this.#copyOutput(socket, stream, errors).catch(ignore);
    const outputs = errors ? [stream, errors] : [stream];
    await Promise.all(outputs.map((output) => finished(output.end(), { readable: false })));
    await this.#startDetached(leaveCommand(await exitCodeOf(exec)));
  }

  async #startDetached(Cmd: string[]): Promise<void> {
    await (await this.container.exec({ Cmd })).start({ Detach: true });
  }

  /** dockerode tells stdout from stderr, but would read faster than the CLI does. */
  async #copyOutput(socket: Duplex, stdout: Writable, stderr?: Writable): Promise<void> {
    const chunks = new EventEmitter();
    if (stderr) {
      (this.container.modem as Docker['modem']).demuxStream(chunks as NodeJS.ReadableStream, stdout, stderr);
    } else chunks.on('data', (chunk) => stdout.write(chunk));
    for await (const chunk of this.#watch(socket)) {
      chunks.emit('data', chunk);
      for (const output of [stdout, stderr]) if (output?.writableNeedDrain) await once(output, 'drain');
    }
  }

  /** In turn, so that the last size wins. Docker refuses once bash has exited. */
  async #resize({ rows, columns }: z.infer<typeof Size>): Promise<void> {
    const resize = async (): Promise<unknown> => (await this.#bash)?.resize({ h: rows, w: columns });
    await (this.#lastResize = this.#lastResize.then(resize).catch(ignore));
  }

  async #connect(stream: ServerHttp2Stream, port: number): Promise<void> {
    const Cmd = ['sh', `${RUNTIME}/runner.sh`, 'connect', String(port)];
    const socket = await start(await this.container.exec({ Cmd, ...ATTACHED }), stream);
    pipeline(this.#watch(stream), socket).catch(ignore);

    for await (const payloads of unwrap(this.#watch(socket))) {
      let bytes = Buffer.concat(payloads);
      if (bytes.length === 0) continue;
      if (!stream.headersSent) {
        const pid = bytes.readUInt32BE();
        bytes = bytes.subarray(4);
        // Docker leaves a program running whose output nobody reads any more.
        stream.once('close', () => {
          if (!socket.readableEnded) this.#startDetached(killCommand(pid)).catch(ignore);
        });
        stream.respond();
      }
      if (!stream.write(bytes)) await once(stream, 'drain');
    }
    if (!stream.headersSent) throw new Error(`Nothing listens on port ${port} in the sandbox`);
    stream.end();
  }

  /** Leaves the stream open at its end, since its other direction may still be in use. */
  async *#watch(stream: Duplex): AsyncGenerator<Buffer> {
    for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
      this.onActivity();
      yield chunk as Buffer;
    }
  }
}

const ATTACHED = { AttachStdin: true, AttachStdout: true };

function ignore(): void {}

async function start(exec: Docker.Exec, stream: ServerHttp2Stream, Tty = false): Promise<Duplex> {
  const socket = (await exec.start({ hijack: true, stdin: true, Tty })).on('error', ignore);
  if (stream.destroyed) socket.destroy();
  stream.once('close', () => socket.destroy());
  return socket;
}

function pushErrors(stream: ServerHttp2Stream): Promise<ServerHttp2Stream> {
  return new Promise((resolve, reject) => {
    stream.pushStream({ ':path': SHELL_PATHS.errors }, (error, errors) => {
      if (error) return reject(error);
      errors.on('error', ignore).respond();
      resolve(errors);
    });
  });
}

/** Docker ends the output a moment before it knows the code. */
async function exitCodeOf(exec: Docker.Exec): Promise<number> {
  for (; ; await delay(EXIT_POLL_MS)) {
    const { Running, ExitCode } = await exec.inspect();
    if (!Running) return ExitCode ?? 1;
  }
}

function refuse(stream: ServerHttp2Stream, error: unknown): void {
  if (stream.headersSent || stream.closed || stream.destroyed) return void stream.destroy(error as Error);
  stream.respond({ ':status': 502 });
  stream.end(messageOf(error));
}
