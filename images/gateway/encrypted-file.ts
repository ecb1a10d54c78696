// An encrypted file is: nonce, ciphertext, authentication tag.
import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { open } from 'node:fs/promises';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export async function* encrypt(key: Buffer, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce);
  yield nonce;
  for await (const chunk of chunks) yield cipher.update(chunk);
  yield Buffer.concat([cipher.final(), cipher.getAuthTag()]);
}

/** It throws at the end if the file is damaged, so use none of it before then. */
export async function* readDecrypted(key: Buffer, path: string): AsyncGenerator<Buffer> {
  await using file = await open(path);
  const read = async (position: number, length: number): Promise<Buffer> =>
    (await file.read(Buffer.alloc(length), 0, length, position)).buffer;
  const tagAt = (await file.stat()).size - TAG_BYTES;

  const decipher = createDecipheriv(CIPHER, key, await read(0, NONCE_BYTES));
  decipher.setAuthTag(await read(tagAt, TAG_BYTES));
  for await (const chunk of file.createReadStream({ start: NONCE_BYTES, end: tagAt - 1, autoClose: false })) {
    yield decipher.update(chunk as Buffer);
  }
  yield decipher.final();
}
