import { DAY_MS } from '../../domain/common/duration';
import { TooManyAttempts, type Visitor } from '../../domain/people/session';
import type { Db } from '../../store/database';
import { hashOf } from '../../store/hashed-secrets';
import {
  countAttempt,
  deleteKnownClients,
  forgetAttempts,
  forgetAttemptsUnder,
  isKnownClient,
  uncountAttempt,
  upsertKnownClient,
} from '../../store/password-attempts';
import { matchesPassword } from '../../store/passwords';
import type { Services } from '../services';

export const KNOWN_CLIENT_MS = 180 * DAY_MS;

const WINDOW_MS = 15 * 60_000;
const MAX_ATTEMPTS = {
  /** At one account, from one browser or address. */
  client: 10,
  /** At one account, from all the clients together that have never signed in to it. */
  strangers: 50,
  /** At all accounts, from one address. */
  address: 100,
};

interface Limit {
  key: string;
  max: number;
}

/** The only place that checks a password. An attempt is counted first, and taken off the count if it was right. */
export async function checkPassword(
  { db }: Services,
  visitor: Visitor,
  { email, passwordHash }: { email: string; passwordHash: string | null },
  password: string,
): Promise<boolean> {
  const { own, all } = await limitsOn(db, visitor, email);
  for (const limit of all) await attempt(db, limit);
  if (!(await matchesPassword(password, passwordHash))) return false;
  for (const limit of all) await (limit === own ? forgetAttempts : uncountAttempt)(db, limit.key);
  return true;
}

/** From now on, strangers' wrong passwords do not count against this visitor. */
export async function rememberVisitor(db: Db, { address, browser }: Visitor, email: string): Promise<void> {
  const expiresAt = new Date(Date.now() + KNOWN_CLIENT_MS);
  for (const client of browser ? [address, browser] : [address]) {
    await upsertKnownClient(db, email, client, expiresAt);
  }
}

/** Called when the password changes: clients that knew the old one are no longer trusted. */
export async function resetPasswordLimits(db: Db, email: string): Promise<void> {
  await forgetAttemptsUnder(db, accountKey(email, ''));
  await deleteKnownClients(db, email);
}

/** The limit that strangers share comes last, so that attempts already refused to one address do not use it up. */
async function limitsOn(
  db: Db,
  { address, browser }: Visitor,
  email: string,
): Promise<{ own: Limit; all: Limit[] }> {
  if (browser && (await isKnownClient(db, email, browser))) {
    const own = { key: accountKey(email, hashOf(browser)), max: MAX_ATTEMPTS.client };
    return { own, all: [own] };
  }
  const own = { key: accountKey(email, address), max: MAX_ATTEMPTS.client };
  const all = [{ key: `address:${address}`, max: MAX_ATTEMPTS.address }, own];
  if (!(await isKnownClient(db, email, address))) {
    all.push({ key: accountKey(email, 'strangers'), max: MAX_ATTEMPTS.strangers });
  }
  return { own, all };
}

function accountKey(email: string, client: string): string {
  return `account:${email} ${client}`;
}

async function attempt(db: Db, { key, max }: Limit): Promise<void> {
  const { count, expiresAt } = await countAttempt(db, key, WINDOW_MS);
  if (count > max) {
    throw new TooManyAttempts(Math.max(Math.ceil((expiresAt.getTime() - Date.now()) / 1000), 1));
  }
}
