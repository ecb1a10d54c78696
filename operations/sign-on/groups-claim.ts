// Whether the groups that the provider has sent can be believed.
import { Refusal } from '../../domain/common/refusal';
import type { Person } from '../../domain/sign-on/claims';
import type { Db } from '../../store/database';
import { hasAnythingFromGroups, selectMappings } from '../../store/groups';
import { type StoredProvider, updateIsClaimUntried } from '../../store/sign-on';
import type { User } from '../../store/users';

/**
 * The groups that count at this sign-on. A mistyped claim looks like having left every group, and would take
 * everybody's roles and tokens as they sign in. So a changed claim takes nothing until it has brought a mapped group.
 */
export async function settleGroups(
  tx: Db,
  provider: StoredProvider,
  person: Person,
  user: User | null,
): Promise<string[]> {
  const groups = await sentGroups(tx, provider, person);
  if (!provider.isClaimUntried) return groups;
  if ((await selectMappings(tx, groups)).length > 0) {
    await updateIsClaimUntried(tx, false);
    return groups;
  }
  if (!user || !(await hasAnythingFromGroups(tx, user.id))) return groups;
  // Somebody has to get in to correct it.
  if (user.isInstallAdmin) return user.groups;
  throw new Refusal(
    'forbidden',
    `Since Runtree's settings changed, ${provider.name} has sent no mapped group in the claim "${provider.groupsClaim}" for anybody. Your roles are kept. Ask the install's admin to check the groups claim and the scopes.`,
  );
}

async function sentGroups(tx: Db, { name }: StoredProvider, { groups }: Person): Promise<string[]> {
  if (groups || (await selectMappings(tx)).length === 0) return groups ?? [];
  throw new Refusal(
    'forbidden',
    `You are in so many groups that ${name} left them out, so Runtree cannot tell your roles. Ask whoever manages ${name} to send only the groups that are assigned to Runtree.`,
  );
}
