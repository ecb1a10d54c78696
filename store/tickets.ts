// A ticket is the one-time secret in a link that signs in, resets a password or links an account to single sign-on.
import { DAY_MS } from '../domain/common/duration';
import type { Db } from './database';
import type { TicketPurpose } from './generated/client';
import { expired, hashOf, newHashedSecret, type HashedSecret, unexpired } from './hashed-secrets';

export async function insertTicket(db: Db, purpose: TicketPurpose, userId: string): Promise<HashedSecret> {
  const ticket = newHashedSecret('rtl', DAY_MS);
  await db.ticket.deleteMany({ where: expired() });
  await db.ticket.create({ data: { ...ticket.stored, purpose, userId } });
  return ticket;
}

/** The id of the ticket's user, unless the ticket is used or has expired. */
export async function findTicket(
  db: Db,
  purpose: TicketPurpose,
  secret: string,
): Promise<string | undefined> {
  return (await db.ticket.findUnique({ where: { hash: hashOf(secret), purpose, ...unexpired() } }))?.userId;
}

/** Returns true once, even if several requests use the ticket at the same time. */
export async function spendTicket(db: Db, secret: string): Promise<boolean> {
  return (await db.ticket.deleteMany({ where: { hash: hashOf(secret) } })).count > 0;
}

export async function deleteTicketsOf(db: Db, userId: string, purpose?: TicketPurpose): Promise<void> {
  await db.ticket.deleteMany({ where: { userId, purpose } });
}

export async function deleteTicketsFor(db: Db, purpose: TicketPurpose): Promise<void> {
  await db.ticket.deleteMany({ where: { purpose } });
}
