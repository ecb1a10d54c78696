import { MINUTE_MS } from '../domain/common/duration';
import type { Db } from './database';
import type { Prisma, Session, Token } from './generated/client';
import { expired, hashOf, newHashedSecret, unexpired } from './hashed-secrets';

const CODE_MS = 5 * MINUTE_MS;

/** Replaces the session's earlier code. */
export async function insertCliCode(db: Db, sessionId: string, challenge: string): Promise<string> {
  const { secret: code, stored } = newHashedSecret('rtc', CODE_MS);
  await db.cliCode.deleteMany({ where: { OR: [{ sessionId }, expired()] } });
  await db.cliCode.create({ data: { ...stored, hash: hashOf(code + challenge), sessionId } });
  return code;
}

export async function hasCliCode(db: Db, code: string, verifier: string): Promise<boolean> {
  return (await db.cliCode.count({ where: usable(code, verifier) })) > 0;
}

/** The session that made the code. It is given once, and only to whoever has the secret behind the challenge. */
export async function spendCliCode(
  db: Db,
  code: string,
  verifier: string,
): Promise<(Session & { token: Token | null }) | undefined> {
  const where = usable(code, verifier);
  const found = await db.cliCode.findFirst({ where, include: { session: { include: { token: true } } } });
  return (await db.cliCode.deleteMany({ where })).count > 0 ? found?.session : undefined;
}

function usable(code: string, verifier: string): Prisma.CliCodeWhereInput {
  return { hash: hashOf(code + hashOf(verifier)), ...unexpired(), session: unexpired() };
}
