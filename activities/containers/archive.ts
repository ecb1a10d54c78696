// Files go in and out of containers as tar archives through the Docker API, so the engine may be remote.
import { createReadStream, statSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { relative } from 'node:path/posix';
import { PassThrough, pipeline, Readable, type Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline as piped } from 'node:stream/promises';
import type Docker from 'dockerode';
import { extract, pack, type Pack } from 'tar-stream';
import { ignore, NOT_FOUND } from './engine';

export interface StreamedFile {
  stream: AsyncIterable<Buffer>;
  length: number;
}

export interface Entry {
  path: string;
  /** Without content, the entry is a folder. */
  content?: string | Buffer | StreamedFile;
  /** Root by default, which leaves it read-only to everything in the container. */
  owner?: number;
  mode?: number;
}

/** The file is opened only when its turn in the upload comes. */
export function hostFile(path: string): StreamedFile {
  const open = (): AsyncIterator<Buffer> => createReadStream(path).iterator();
  return { stream: { [Symbol.asyncIterator]: open }, length: statSync(path).size };
}

export async function upload(
  container: Docker.Container,
  volumePath: string,
  entries: Entry[],
): Promise<void> {
  const archive = pack();
  const names = entries.map((entry) => ({ ...entry, path: relative(volumePath, entry.path) }));
  const body = Readable.from(archive);
  const sending = container.putArchive(body, { path: volumePath }).finally(() => body.destroy());
  await Promise.all([sending, fill(archive, names)]);
}

async function fill(archive: Pack, entries: Entry[]): Promise<void> {
  try {
    for (const { path, content, owner = 0, mode } of entries) {
      const header = { name: path, uid: owner, gid: owner, mode };
      if (content === undefined) {
        archive.entry({ ...header, type: 'directory' }).on('error', ignoreError);
      } else if (typeof content === 'string' || Buffer.isBuffer(content)) {
        archive.entry(header, content).on('error', ignoreError);
      } else {
        const sink = archive.entry({ ...header, size: content.length });
        await piped(content.stream, sink as unknown as Writable);
      }
    }
  } finally {
    archive.finalize();
  }
}

/** The same failure also reaches the upload, or the reader of the download, which reports it. */
function ignoreError(): void {}

export type Download<File = Buffer> = File | 'missing' | 'too_large';

export function download(container: Docker.Container, path: string, maxBytes: number): Promise<Download> {
  return downloadWith(container, path, maxBytes, ({ stream }) => buffer(stream));
}

/** Hands one file to `read` as it arrives. Anything else at that path, a link too, counts as missing. */
export async function downloadWith<Result>(
  container: Docker.Container,
  path: string,
  maxBytes: number,
  read: (file: StreamedFile) => Promise<Result>,
): Promise<Download<Result>> {
  // Docker starts a program for each archive, which takes twenty times as long as asking for the size.
  // An error has no body here, so the download is left to name its cause.
  const stat = await statOf(container, path).catch(() => null);
  if (stat === undefined) return 'missing';
  // Higher bits of the mode mark a link, a pipe or a folder.
  if (stat?.size === 0 && stat.mode <= 0o777) return read({ stream: Readable.from([]), length: 0 });

  const archive = await container.getArchive({ path }).catch(ignore(NOT_FOUND));
  if (!archive) return 'missing';

  const entries = extract();
  pipeline(archive, entries as unknown as Writable, ignoreError);
  for await (const stream of entries) {
    const { type, size: length } = stream.header;
    if (type !== 'file') break;
    return length > maxBytes ? 'too_large' : await read({ stream: stream as AsyncIterable<Buffer>, length });
  }
  return 'missing';
}

/** The plain files in a folder, by their paths below it. Each must be read before the next is asked for, or not at all. */
export async function* downloadFolder(
  container: Docker.Container,
  folder: string,
  signal: AbortSignal,
): AsyncGenerator<StreamedFile & { path: string }> {
  const archive = await container.getArchive({ path: folder }).catch(ignore(NOT_FOUND));
  if (!archive) return;

  const entries = extract();
  pipeline(archive, new PassThrough({ signal }), entries as unknown as Writable, ignoreError);
  for await (const stream of entries) {
    const { type, name, size: length } = stream.header;
    const path = name.slice(name.indexOf('/') + 1);
    if (type === 'file') yield { path, stream: stream as AsyncIterable<Buffer>, length };
    stream.resume();
  }
}

/** Undefined if there is nothing at that path. */
export async function statOf(
  container: Docker.Container,
  path: string,
): Promise<Record<'size' | 'mode', number> | undefined> {
  const answer = (await container.infoArchive({ path }).catch(ignore(NOT_FOUND))) as
    IncomingMessage | undefined;
  if (!answer) return undefined;
  const stat = String(answer.resume().headers['x-docker-container-path-stat']);
  return JSON.parse(Buffer.from(stat, 'base64').toString()) as Record<'size' | 'mode', number>;
}
