// The secrets of API tokens, sessions and one-time links. Each is random, and only its hash is stored.
import { hash, randomBytes } from 'node:crypto';

export interface HashedSecret {
  secret: string;
  stored: { hash: string; expiresAt: Date };
}

export function newHashedSecret(prefix: string, lifetimeMs: number): HashedSecret {
  const secret = `${prefix}_${randomBytes(24).toString('hex')}`;
  return { secret, stored: { hash: hashOf(secret), expiresAt: new Date(Date.now() + lifetimeMs) } };
}

export function hashOf(secret: string): string {
  return hash('sha256', secret);
}

export function unexpired(): { expiresAt: { gt: Date } } {
  return { expiresAt: { gt: new Date() } };
}

export function expired(): { expiresAt: { lte: Date } } {
  return { expiresAt: { lte: new Date() } };
}
