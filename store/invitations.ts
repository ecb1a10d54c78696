import { DAY_MS } from '../domain/common/duration';
import type { Scope } from '../domain/common/shapes';
import type { Invitation, InvitationInput } from '../domain/people/people';
import { notFound } from '../domain/common/refusal';
import type { Db } from './database';
import type { Invitation as InvitationRow, Member, Prisma } from './generated/client';
import type { Membership } from './members';
import { expired, hashOf, newHashedSecret, unexpired } from './hashed-secrets';

const INVITATION_MS = 7 * DAY_MS;
const WITH_INVITER = { include: { invitedBy: true } };

/** Replaces an earlier invitation to the same address. */
export async function insertInvitation(
  tx: Db,
  { workspaceId, userId }: Membership,
  input: InvitationInput,
): Promise<{ invitation: Invitation; ticket: string }> {
  const { secret, stored } = newHashedSecret('rti', INVITATION_MS);
  await tx.invitation.deleteMany({ where: { workspaceId, OR: [{ email: input.email }, expired()] } });
  const data = { ...input, ...stored, workspaceId, invitedById: userId };
  return { invitation: toInvitation(await tx.invitation.create({ data, ...WITH_INVITER })), ticket: secret };
}

export async function selectInvitations(db: Db, { workspaceId }: Scope): Promise<Invitation[]> {
  const where = { workspaceId, ...stillValid() };
  return (await db.invitation.findMany({ where, orderBy: { name: 'asc' }, ...WITH_INVITER })).map(
    toInvitation,
  );
}

export async function findInvitation(db: Db, ticket: string): Promise<(Invitation & Scope) | null> {
  const row = await db.invitation.findFirst({
    where: { hash: hashOf(ticket), ...stillValid() },
    ...WITH_INVITER,
  });
  return row && { ...toInvitation(row), workspaceId: row.workspaceId };
}

export async function deleteInvitation(db: Db, { workspaceId }: Scope, id: string): Promise<Invitation> {
  const row = await db.invitation.findFirst({ where: { id, workspaceId }, ...WITH_INVITER });
  if (!row) throw notFound('invitation', id);
  await db.invitation.deleteMany({ where: { id } });
  return toInvitation(row);
}

/** An invitation works only while its author is an admin, or a former admin could return by an old link. */
function stillValid(): Prisma.InvitationWhereInput {
  return { ...unexpired(), invitedBy: { role: 'admin', removedAt: null } };
}

function toInvitation(row: InvitationRow & { invitedBy: Member }): Invitation {
  const { id, email, name, role, invitedBy, expiresAt } = row;
  return { id, email, name, role, invitedBy: invitedBy.name, expiresAt: expiresAt.toISOString() };
}
