import type { Provider } from '../domain/sign-on/sign-on';
import { bytes, type Db } from './database';
import type { SignOnProvider } from './generated/client';
import { lockOrganisations } from './organisations';
import { type Binding, seal, unseal } from './sealing';

export type StoredProvider = SignOnProvider;

/**
 * Held by every sign-in, and by every change of the provider, its groups or the switch for passwords. It is the
 * organisations' lock, since groups change who owns what.
 */
export async function lockSignOn(tx: Db): Promise<void> {
  await lockOrganisations(tx);
}

export function findProvider(db: Db): Promise<StoredProvider | null> {
  return db.signOnProvider.findFirst();
}

export async function upsertProvider(db: Db, key: Buffer, provider: Provider, secret: string): Promise<void> {
  const data = { ...provider, sealedSecret: bytes(seal(key, bindingOf(provider), Buffer.from(secret))) };
  await db.signOnProvider.upsert({ where: { id: 1 }, create: data, update: data });
}

/** Undefined after the install's secrets key has been replaced. */
export function unsealClientSecret(key: Buffer, provider: StoredProvider): string | undefined {
  return unseal(key, bindingOf(provider), provider.sealedSecret)?.toString();
}

export async function updateAllowsPasswords(db: Db, allowsPasswords: boolean): Promise<void> {
  await db.signOnProvider.updateMany({ data: { allowsPasswords } });
}

export async function updateIsClaimUntried(db: Db, isClaimUntried: boolean): Promise<void> {
  await db.signOnProvider.updateMany({ data: { isClaimUntried } });
}

export async function deleteProvider(db: Db): Promise<void> {
  await db.signOnProvider.deleteMany();
}

/** Includes the issuer, so that editing the row cannot send the secret elsewhere. */
function bindingOf({ issuer, clientId }: Provider): Binding {
  return ['sign-on', issuer, clientId];
}
