import type { Page, PageQuery } from '../../domain/common/page';
import { mayAct, type NewToken, type Token, type TokenInput } from '../../domain/people/people';
import { forbidden } from '../../domain/common/refusal';
import { type Caller, requireAccount } from '../../domain/people/session';
import { deleteToken, insertToken, selectTokens } from '../../store/tokens';
import type { Services } from '../services';

export async function createToken({ db }: Services, caller: Caller, input: TokenInput): Promise<NewToken> {
  requireAccount(caller);
  const role = input.role ?? (caller.role === 'viewer' ? 'viewer' : 'member');
  if (!mayAct(caller.role, role)) throw forbidden('role', `cannot be above your own, ${caller.role}`);
  return insertToken(db, caller, { ...input, role });
}

export function listTokens({ db }: Services, caller: Caller, query: PageQuery): Promise<Page<Token>> {
  return selectTokens(db, manageableBy(caller), query);
}

export async function revokeToken({ db }: Services, caller: Caller, id: string): Promise<Token> {
  if (caller.role !== 'admin') requireAccount(caller);
  return deleteToken(db, manageableBy(caller), id);
}

function manageableBy({ workspaceId, userId, role }: Caller): { workspaceId: string; userId?: string } {
  return role === 'admin' ? { workspaceId } : { workspaceId, userId };
}
