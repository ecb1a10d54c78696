import { conflict, notFound } from '../../domain/common/refusal';
import type { Member } from '../../domain/people/people';
import { type Caller, requireInstallAdmin } from '../../domain/people/session';
import { setInstallAdmin } from '../../store/install-admin';
import { selectMembers } from '../../store/members';
import { lockOrganisations } from '../../store/organisations';
import { readUser } from '../../store/users';
import type { Services } from '../services';

/** The former admin keeps their roles, their organisations and their tokens. */
export async function replaceInstallAdmin({ db }: Services, caller: Caller, userId: string): Promise<Member> {
  requireInstallAdmin(caller);
  return db.$transaction(async (tx) => {
    await lockOrganisations(tx);
    requireInstallAdmin({ ...caller, isInstallAdmin: (await readUser(tx, caller.userId)).isInstallAdmin });
    const member = (await selectMembers(tx, caller)).find(({ id }) => id === userId.toLowerCase());
    if (!member) throw notFound('member', userId);
    if (member.isInstallAdmin) throw conflict(`${member.name} is the install's admin already.`);
    await setInstallAdmin(tx, userId);
    return { ...member, isInstallAdmin: true };
  });
}
