import { type Db, lockName } from './database';
import type { User } from './generated/client';

export type { User };

type Login = Pick<User, 'email' | 'passwordHash'>;

export function readUser(db: Db, id: string): Promise<User> {
  return db.user.findUniqueOrThrow({ where: { id } });
}

export function findUser(db: Db, email: string): Promise<User | null> {
  return db.user.findUnique({ where: { email } });
}

/** Finds the user, and blocks other transactions from taking the address or changing its password. */
export async function lockUser(tx: Db, email: string): Promise<User | null> {
  await lockName(tx, `user:${email}`);
  return findUser(tx, email);
}

export function findInstallAdmin(db: Db): Promise<User | null> {
  return db.user.findFirst({ where: { isInstallAdmin: true }, orderBy: { createdAt: 'asc' } });
}

export function insertUser(db: Db, data: Login): Promise<User> {
  return db.user.create({ data });
}

export async function updateUser(db: Db, id: string, data: Partial<Login>): Promise<void> {
  await db.user.update({ where: { id }, data });
}
