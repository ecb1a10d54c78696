import type { Scope } from '../../domain/common/shapes';
import type { Page } from '../../domain/common/page';
import type { Invitation, InvitationInput, InvitationOffer, NewInvitation } from '../../domain/people/people';
import { conflict, invalid } from '../../domain/common/refusal';
import { type Caller, invalidLink, linkTo, requireAccount, type Visitor } from '../../domain/people/session';
import type { Db } from '../../store/database';
import {
  type Author,
  deleteInvitation,
  findInvitation,
  insertInvitation,
  selectInvitations,
} from '../../store/invitations';
import { lockMembers, selectNameHolders, upsertMember } from '../../store/members';
import { insertOwner, readOrganisationName } from '../../store/organisations';
import { hashPassword } from '../../store/passwords';
import { findUser, insertUser, lockUser } from '../../store/users';
import { readWorkspace } from '../../store/workspaces';
import { onDatabase } from '../on-database';
import type { Services } from '../services';
import { checkPassword } from './check-password';
import type { SignInStep } from './sign-in-step';

export async function invite(
  services: Services,
  caller: Caller,
  input: InvitationInput,
): Promise<NewInvitation> {
  requireAccount(caller);
  return services.db.$transaction((tx) =>
    offerMembership(services, tx, { ...caller, invitedAs: 'admin' }, input),
  );
}

/** The author chooses the name, since a workflow's `approvers` may already hold it. */
export async function offerMembership(
  { settings }: Services,
  tx: Db,
  author: Author,
  input: InvitationInput,
): Promise<NewInvitation> {
  await lockMembers(tx, author);
  const userId = (await findUser(tx, input.email))?.id;
  await checkName(tx, author, { ...input, userId, makesOwner: author.invitedAs === 'install_admin' });
  await refuseIfInvited(tx, author, input);
  const { invitation, ticket } = await insertInvitation(tx, author, input);
  return { ...invitation, link: linkTo(settings.publicUrl, 'invitation', ticket) };
}

export async function refuseIfInvited(
  tx: Db,
  scope: Scope,
  { name, email }: { name: string; email: string | null },
): Promise<void> {
  const rival = (await selectInvitations(tx, scope)).find((each) => each.name === name);
  if (rival && rival.email !== email) {
    throw conflict(`${rival.email} is already invited as ${rival.name}. Choose another name.`);
  }
}

export async function listInvitations({ db }: Services, scope: Scope): Promise<Page<Invitation>> {
  return { items: await selectInvitations(db, scope), nextCursor: null };
}

export const withdrawInvitation = onDatabase(deleteInvitation);

export async function describeInvitation({ db }: Services, ticket: string): Promise<InvitationOffer> {
  const invitation = await readInvitation(db, ticket);
  const { name, organisationId } = await readWorkspace(db, invitation.workspaceId);
  return {
    ...invitation,
    workspace: name,
    ownerOf: invitation.makesOwner ? await readOrganisationName(db, organisationId) : null,
    hasAccount: (await findUser(db, invitation.email)) !== null,
  };
}

/** An existing user must give their password, because the admin who made the link could open it too. */
export async function prepareToJoin(
  services: Services,
  visitor: Visitor,
  ticket: string,
  password: string,
): Promise<SignInStep> {
  const { email, workspaceId } = await readInvitation(services.db, ticket);
  const known = await findUser(services.db, email);
  const wrong = invalid('password', `is not the one of ${email}`);
  if (known && !(await checkPassword(services, visitor, { ...known, email }, password))) throw wrong;
  const passwordHash = known ? known.passwordHash : await hashPassword(password);

  return async (tx) => {
    await lockMembers(tx, { workspaceId });
    const user = (await lockUser(tx, email)) ?? (await insertUser(tx, { email, passwordHash }));
    if (user.passwordHash !== passwordHash) throw wrong;
    return acceptInvitation(tx, ticket, user.id);
  };
}

export async function acceptInvitation(tx: Db, ticket: string, userId: string): ReturnType<SignInStep> {
  await lockMembers(tx, await readInvitation(tx, ticket));
  // It may have been withdrawn while the lock was awaited.
  const invitation = await readInvitation(tx, ticket);
  const { workspaceId, makesOwner } = invitation;
  await checkName(tx, invitation, { ...invitation, userId });
  await upsertMember(tx, { ...invitation, userId });
  await deleteInvitation(tx, invitation, invitation.id);
  if (makesOwner) {
    const { organisationId } = await readWorkspace(tx, workspaceId);
    await insertOwner(tx, organisationId, userId);
  }
  return { userId, workspaceId, action: 'Accept an invitation', changedWorkspaceIds: [workspaceId] };
}

export async function readInvitation(db: Db, ticket: string): Promise<Invitation> {
  const invitation = await findInvitation(db, ticket);
  if (!invitation) throw invalidLink('Ask an admin to invite you again.');
  return invitation;
}

/** A name stays with its user for ever, even after they leave the workspace. A member can be invited only to be an owner. */
export async function checkName(
  tx: Db,
  scope: Scope,
  { name, userId, makesOwner }: { name: string; userId?: string; makesOwner?: boolean },
): Promise<void> {
  const holders = await selectNameHolders(tx, scope);
  const own = holders.find((holder) => holder.userId === userId);
  if (own && !own.removedAt && !makesOwner) {
    throw conflict(`That address belongs to ${own.name}, who is a member already.`);
  }
  if (own && own.name !== name) {
    throw conflict(
      `That address belongs to the former member ${own.name}, who can return only by that name.`,
    );
  }
  if (!own && holders.some((holder) => holder.name === name)) {
    throw conflict(`The name ${name} belongs to a present or former member. Choose another.`);
  }
}
