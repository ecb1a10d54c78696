import type { Scope } from '../../domain/common/shapes';
import type { Page } from '../../domain/common/page';
import type { Invitation, InvitationInput, InvitationOffer, NewInvitation } from '../../domain/people/people';
import { conflict, invalid } from '../../domain/common/refusal';
import { type Caller, invalidLink, linkTo, requireAccount, type Visitor } from '../../domain/people/session';
import type { Db } from '../../store/database';
import {
  deleteInvitation,
  findInvitation,
  insertInvitation,
  selectInvitations,
} from '../../store/invitations';
import { lockMembers, selectNameHolders, upsertMember } from '../../store/members';
import { hashPassword } from '../../store/passwords';
import { findUser, insertUser, lockUser } from '../../store/users';
import { readWorkspace } from '../../store/workspaces';
import { onDatabase } from '../on-database';
import type { Services } from '../services';
import { checkPassword } from './check-password';
import type { SignInStep } from './sign-in-step';

/** The admin chooses the name, since a workflow's `approvers` may already hold it. */
export async function invite(
  { db, settings }: Services,
  caller: Caller,
  input: InvitationInput,
): Promise<NewInvitation> {
  requireAccount(caller);
  const { invitation, ticket } = await db.$transaction(async (tx) => {
    await lockMembers(tx, caller);
    await checkName(tx, caller, input.name, (await findUser(tx, input.email))?.id);
    const rival = (await selectInvitations(tx, caller)).find(({ name }) => name === input.name);
    if (rival && rival.email !== input.email) {
      throw conflict(`${rival.email} is already invited as ${rival.name}. Choose another name.`);
    }
    return insertInvitation(tx, caller, input);
  });
  return { ...invitation, link: linkTo(settings.publicUrl, 'invitation', ticket) };
}

export async function listInvitations({ db }: Services, scope: Scope): Promise<Page<Invitation>> {
  return { items: await selectInvitations(db, scope), nextCursor: null };
}

export const withdrawInvitation = onDatabase(deleteInvitation);

export async function describeInvitation({ db }: Services, ticket: string): Promise<InvitationOffer> {
  const { workspaceId, ...invitation } = await readInvitation(db, ticket);
  return {
    ...invitation,
    workspace: (await readWorkspace(db, workspaceId)).name,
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
    const invitation = await readInvitation(tx, ticket);
    const user = (await lockUser(tx, email)) ?? (await insertUser(tx, { email, passwordHash }));
    if (user.passwordHash !== passwordHash) throw wrong;

    await checkName(tx, invitation, invitation.name, user.id);
    await upsertMember(tx, { ...invitation, userId: user.id });
    await deleteInvitation(tx, invitation, invitation.id);
    return { userId: user.id, workspaceId, action: 'Accept an invitation' };
  };
}

async function readInvitation(db: Db, ticket: string): Promise<Invitation & Scope> {
  const invitation = await findInvitation(db, ticket);
  if (!invitation) throw invalidLink('Ask an admin to invite you again.');
  return invitation;
}

/** A name stays with its user for ever, even after they leave the workspace. */
async function checkName(tx: Db, scope: Scope, name: string, userId: string | undefined): Promise<void> {
  const holders = await selectNameHolders(tx, scope);
  const own = holders.find((holder) => holder.userId === userId);
  if (own && !own.removedAt) throw conflict(`That address belongs to ${own.name}, who is a member already.`);
  if (own && own.name !== name) {
    throw conflict(
      `That address belongs to the former member ${own.name}, who can return only by that name.`,
    );
  }
  if (!own && holders.some((holder) => holder.name === name)) {
    throw conflict(`The name ${name} belongs to a present or former member. Choose another.`);
  }
}
