import { DAY_MS } from '../domain/common/duration';
import type { Role, Scope } from '../domain/common/shapes';
import type { Page, PageQuery } from '../domain/common/page';
import type { NewToken, Token, TokenInput } from '../domain/people/people';
import { notFound } from '../domain/common/refusal';
import { withIsoTimes, type Db } from './database';
import type { Member, Token as TokenRow } from './generated/client';
import type { Membership } from './members';
import { pageArguments, toPage } from './paging';
import { hashOf, newHashedSecret } from './hashed-secrets';

export type { TokenRow };

/** Without `userId`, the tokens of all members. */
type Owner = Scope & { userId?: string };

const WITH_OWNER = { include: { owner: true } };
const USE_PRECISION_MS = 60_000;

export async function insertToken(
  db: Db,
  { workspaceId, userId }: Membership,
  { name, role, expiresInDays }: TokenInput & { role: Role },
): Promise<NewToken> {
  const { secret, stored } = newHashedSecret('rt', expiresInDays * DAY_MS);
  const row = await db.token.create({ data: { ...stored, workspaceId, userId, name, role }, ...WITH_OWNER });
  return { ...toToken(row), token: secret };
}

export function findToken(db: Db, secret: string): Promise<TokenRow | null> {
  return db.token.findUnique({ where: { hash: hashOf(secret) } });
}

export async function noteUse(db: Db, { id, lastUsedAt }: TokenRow): Promise<void> {
  if (lastUsedAt && Date.now() - lastUsedAt.getTime() < USE_PRECISION_MS) return;
  await db.token.updateMany({ where: { id }, data: { lastUsedAt: new Date() } });
}

export async function selectTokens(
  db: Db,
  { workspaceId, userId }: Owner,
  query: PageQuery,
): Promise<Page<Token>> {
  const rows = await db.token.findMany({ ...pageArguments(query, { workspaceId, userId }), ...WITH_OWNER });
  return toPage(rows, query, toToken);
}

/** Also ends the sessions that were started with the token. */
export async function deleteToken(db: Db, { workspaceId, userId }: Owner, id: string): Promise<Token> {
  const row = await db.token.findFirst({ where: { id, workspaceId, userId }, ...WITH_OWNER });
  if (!row) throw notFound('token', id);
  await db.token.deleteMany({ where: { id } });
  return toToken(row);
}

function toToken(row: TokenRow & { owner: Member }): Token {
  const { id, name, owner, role, ownsAccount, createdAt, lastUsedAt, expiresAt } = row;
  return withIsoTimes({ id, name, owner: owner.name, role, ownsAccount, createdAt, lastUsedAt, expiresAt });
}
