import { randomBytes, scrypt, type ScryptOptions, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';
import { MB } from '../domain/common/text';

/** 32 MB for each hash. The cost is stored with it, so that it can be raised. */
const COST = { N: 2 ** 15, r: 8, p: 3 };
const KEY_BYTES = 32;

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString('base64url');
  const key = await derive(password, salt, COST);
  return ['scrypt', COST.N, COST.r, COST.p, salt, key.toString('base64url')].join('$');
}

/** Takes the same time when there is no hash, so that timing does not reveal who has an account. */
export async function matchesPassword(password: string, stored: string | null): Promise<boolean> {
  if (!stored) return hashPassword(password).then(() => false);
  const [, N, r, p, salt = '', key = ''] = stored.split('$');
  const given = await derive(password, salt, { N: Number(N), r: Number(r), p: Number(p) });
  return timingSafeEqual(given, Buffer.from(key, 'base64url'));
}

function derive(password: string, salt: string, cost: ScryptOptions): Promise<Buffer> {
  // Keyboards differ in how they spell an accented letter.
  const text = password.normalize('NFKC');
  const options = { ...cost, maxmem: 256 * MB };
  return promisify<string, string, number, ScryptOptions, Buffer>(scrypt)(text, salt, KEY_BYTES, options);
}
