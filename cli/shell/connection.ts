// The CLI's end of the way to a shell's worker.
import { once } from 'node:events';
import {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  connect,
  type OutgoingHttpHeaders,
} from 'node:http2';
import { Duplex, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { RuntreeClient } from '../../client';
import { AwakeTimer } from '../../domain/common/awake-time';
import { HEARTBEAT_MS, SILENCE_MS, STREAM_WINDOW_BYTES, WINDOW_BYTES } from '../../domain/shell/protocol';

/** The shell ends when this link is destroyed. Each write waits for the one before it, so any API may take it. */
export async function attach(client: RuntreeClient, runId: string): Promise<Duplex> {
  const { body } = await client.send('POST /runs/:id/attach', runId);
  const events = (body ?? new ReadableStream<Uint8Array>())
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream());
  const messages = Readable.fromWeb(events, { objectMode: true });
  const link = new Duplex({
    read: () => undefined,
    writev(chunks, done) {
      const data = Buffer.concat(chunks.map(({ chunk }) => chunk as Buffer)).toString('base64');
      client.call('POST /runs/:id/input', runId, { data }).then(() => done(), done);
    },
  });
  const cut = (): void => void link.destroy(new Error('The API closed the connection'));
  messages.on('data', ({ data }: { data: string }) => link.push(Buffer.from(data, 'base64')));
  messages.on('error', cut).on('end', cut);
  return link.on('error', () => undefined).once('close', () => messages.destroy());
}

export function connectToWorker(link: Duplex): ClientHttp2Session {
  const worker = connect('http://shell', {
    createConnection: () => link,
    settings: { initialWindowSize: STREAM_WINDOW_BYTES },
  });
  const silence = new AwakeTimer(SILENCE_MS, () => worker.destroy(new Error('The worker does not answer')));
  const ping = (): unknown => worker.destroyed || worker.ping((error) => error ?? silence.refresh());
  const heartbeat = setInterval(ping, HEARTBEAT_MS).unref();
  worker.once('connect', () => worker.setLocalWindowSize(WINDOW_BYTES.output));
  // Each open stream gets the error too.
  return worker
    .on('error', () => undefined)
    .once('close', () => {
      clearInterval(heartbeat);
      silence.clear();
      link.destroy();
    });
}

/** Resolves to a stream in both directions once the worker has accepted the request. */
export async function request(
  worker: ClientHttp2Session,
  path: string,
  headers: OutgoingHttpHeaders = {},
): Promise<ClientHttp2Stream> {
  const stream = worker
    .request({ ':method': 'POST', ':path': path, ...headers })
    .on('error', () => undefined);
  const answered = once(stream, 'response') as Promise<[{ ':status': number }]>;
  const closed = once(stream, 'close').then(() => Promise.reject(new Error('The connection was closed')));
  const [{ ':status': status }] = await Promise.race([answered, closed]);
  if (status !== 200) throw new Error(await text(stream.end()));
  return stream;
}
