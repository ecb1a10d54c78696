// A sealed value is: format version, nonce, authentication tag, ciphertext.
import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';

const VERSION = Buffer.of(1);
const CIPHER = 'aes-256-gcm';
const NONCE_END = 13;
const TAG_END = 29;

/** Names the value's owner. A value decrypts only with the same binding, so it cannot be moved to another row. */
export type Binding = (string | null)[];

export function seal(key: Buffer, binding: Binding, value: Buffer): Buffer {
  const nonce = randomBytes(NONCE_END - VERSION.length);
  const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(JSON.stringify(binding)));
  const ciphertext = Buffer.concat([cipher.update(value), cipher.final()]);
  return Buffer.concat([VERSION, nonce, cipher.getAuthTag(), ciphertext]);
}

/** Undefined if the key or the binding is wrong. */
export function unseal(key: Buffer, binding: Binding, sealed: Uint8Array): Buffer | undefined {
  try {
    const decipher = createDecipheriv(CIPHER, key, sealed.subarray(VERSION.length, NONCE_END))
      .setAAD(Buffer.from(JSON.stringify(binding)))
      .setAuthTag(sealed.subarray(NONCE_END, TAG_END));
    return Buffer.concat([decipher.update(sealed.subarray(TAG_END)), decipher.final()]);
  } catch {
    return undefined;
  }
}
