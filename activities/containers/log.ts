import { addAbortSignal, PassThrough, pipeline } from 'node:stream';
import type Docker from 'dockerode';
import { KB } from '../../domain/common/text';
import { MAX_FRAME_BYTES } from '../../images/frames';
import { type Line, LineSplitter } from '../../images/lines';

const HEADER_BYTES = 8;
/** What arrives while one batch is being stored becomes the next. */
const BATCH_BYTES = 256 * KB;
const STDERR_TAIL_LINES = 20;

/** A container's stdout from its start, in batches of whole lines, until the container exits. */
export async function* readLog(
  container: Docker.Container,
  signal: AbortSignal,
): AsyncGenerator<{ lines: Line[]; bytes: number }> {
  const log = await container.logs({ stdout: true, follow: true });
  const buffered = addAbortSignal(signal, new PassThrough({ highWaterMark: BATCH_BYTES }));
  // An error also destroys `buffered`, so the loop below throws it.
  pipeline(log, buffered, () => undefined);

  const splitter = new LineSplitter(MAX_FRAME_BYTES);
  for await (const payloads of unwrap(buffered)) {
    const text = Buffer.concat(payloads);
    yield { lines: splitter.push(text), bytes: text.length };
  }
}

/** What init, Node.js or the runner itself said as it failed. The agent's stderr travels in frames instead. */
export async function readDiagnostics(container: Docker.Container, { stdout = false } = {}): Promise<string> {
  return readTail(container, { stdout, stderr: true, tail: STDERR_TAIL_LINES });
}

export async function endsWith(container: Docker.Container, line: Buffer): Promise<boolean> {
  return (await readTail(container, { stdout: true, tail: 1 })) === line.toString();
}

async function readTail(
  container: Docker.Container,
  options: Pick<Docker.ContainerLogsOptions, 'stdout' | 'stderr' | 'tail'>,
): Promise<string> {
  const log = await container.logs(options);
  const payloads: Buffer[] = [];
  for await (const batch of unwrap([Buffer.from(log)])) payloads.push(...batch);
  return Buffer.concat(payloads).toString().trim();
}

/** Takes off the header that Docker puts before each piece. dockerode's own reader ignores back-pressure. */
export async function* unwrap(chunks: AsyncIterable<Buffer> | Buffer[]): AsyncGenerator<Buffer[]> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    rest = Buffer.concat([rest, chunk]);
    const payloads: Buffer[] = [];
    while (rest.length >= HEADER_BYTES) {
      const end = HEADER_BYTES + rest.readUInt32BE(4);
      if (rest.length < end) break;
      payloads.push(rest.subarray(HEADER_BYTES, end));
      rest = rest.subarray(end);
    }
    yield payloads;
  }
}
