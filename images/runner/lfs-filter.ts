// Git's filter for Git LFS, so that an image needs no git-lfs. It swaps files and pointers, and never uses the network.
// See "Long Running Filter Process" in gitattributes(5).
import { createHash, randomUUID } from 'node:crypto';
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import {
  formatPointer,
  lfsPath,
  MAX_POINTER_BYTES,
  parsePointer,
  type Pointer,
} from '../../domain/sandbox/lfs';
import { LFS_STORE } from '../checkout-layout';

const [STDIN, STDOUT] = [0, 1];
const MAX_PACKET_BYTES = 65_516;
const FLUSH = '0000';

export function serveLfsFilter(): Promise<void> {
  readList();
  sendList('git-filter-server', 'version=2');
  readList();
  sendList('capability=clean', 'capability=smudge');
  mkdirSync(`${LFS_STORE}/tmp`, { recursive: true });

  for (let request; (request = readList()).length > 0;) {
    const draft = `${LFS_STORE}/tmp/${randomUUID()}`;
    try {
      const content = receive(draft);
      const pointer =
        content.size <= MAX_POINTER_BYTES ? parsePointer(readFileSync(draft, 'latin1')) : undefined;
      sendList('status=success');
      if (!request.includes('command=clean')) sendFile(storedFile(pointer) ?? draft);
      else if (pointer ?? content.size === 0) sendFile(draft);
      else sendPacket(Buffer.from(formatPointer(store(draft, content))));
      writeFileSync(STDOUT, FLUSH + FLUSH);
    } finally {
      rmSync(draft, { force: true });
    }
  }
  return Promise.resolve();
}

/** Undefined if the sandbox does not have it. */
export function storedFile(pointer: Pointer | undefined): string | undefined {
  const file = pointer && lfsPath(LFS_STORE, pointer.oid);
  return file && existsSync(file) ? file : undefined;
}

function store(draft: string, pointer: Pointer): Pointer {
  const file = lfsPath(LFS_STORE, pointer.oid);
  mkdirSync(dirname(file), { recursive: true });
  renameSync(draft, file);
  return pointer;
}

/** Git sends all of a file before it reads the answer, and the file may not fit in memory. */
function receive(file: string): Pointer {
  const digest = createHash('sha256');
  const descriptor = openSync(file, 'w');
  let size = 0;
  for (const packet of readPackets()) {
    digest.update(packet);
    writeFileSync(descriptor, packet);
    size += packet.length;
  }
  closeSync(descriptor);
  return { oid: digest.digest('hex'), size };
}

function sendFile(file: string): void {
  const descriptor = openSync(file, 'r');
  for (let piece; (piece = readUpTo(descriptor, MAX_PACKET_BYTES)).length > 0;) sendPacket(piece);
  closeSync(descriptor);
}

function readList(): string[] {
  return [...readPackets()].map((packet) => packet.toString().trimEnd());
}

function sendList(...lines: string[]): void {
  for (const line of lines) sendPacket(Buffer.from(`${line}\n`));
  writeFileSync(STDOUT, FLUSH);
}

/** Up to the next flush, or the end of the input. */
function* readPackets(): Generator<Buffer> {
  for (let length; (length = parseInt(readUpTo(STDIN, 4).toString(), 16)) > 0;) {
    yield readUpTo(STDIN, length - 4);
  }
}

function sendPacket(data: Buffer): void {
  const length = (data.length + 4).toString(16).padStart(4, '0');
  writeFileSync(STDOUT, Buffer.concat([Buffer.from(length), data]));
}

function readUpTo(descriptor: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  let filled = 0;
  for (let read = 1; read > 0 && filled < length; filled += read) {
    read = readSync(descriptor, buffer, filled, length - filled, null);
  }
  return buffer.subarray(0, filled);
}
