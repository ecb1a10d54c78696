import { DAY_MS } from '../domain/common/duration';
import type { Scope } from '../domain/common/shapes';
import type { Invitation, InvitationInput } from '../domain/people/people';
import { notFound } from '../domain/common/refusal';
import type { Db } from './database';
import type { Inviter, Prisma } from './generated/client';
import type { Membership } from './members';
import { expired, hashOf, newHashedSecret, unexpired } from './hashed-secrets';

const INVITATION_MS = 7 * DAY_MS;
const INCLUDE = { workspace: true, invitedBy: { include: { memberships: true, ownerships: true } } };

type InvitationRow = Prisma.InvitationGetPayload<{ include: typeof INCLUDE }>;

export type Author = Membership & { invitedAs: Inviter };

/** Replaces an earlier invitation to the same address. */
export async function insertInvitation(
  tx: Db,
  { workspaceId, userId, invitedAs }: Author,
  { email, name, role }: InvitationInput,
): Promise<{ invitation: Invitation; ticket: string }> {
  const { secret, stored } = newHashedSecret('rti', INVITATION_MS);
  await tx.invitation.deleteMany({ where: { workspaceId, OR: [{ email }, expired()] } });
  const data = { email, name, role, ...stored, workspaceId, invitedById: userId, invitedAs };
  return { invitation: toInvitation(await tx.invitation.create({ data, include: INCLUDE })), ticket: secret };
}

export function selectInvitations(db: Db, { workspaceId }: Scope): Promise<Invitation[]> {
  return selectValid(db, { workspaceId });
}

export function selectInvitationsIn(db: Db, organisationId: string): Promise<Invitation[]> {
  return selectValid(db, { workspace: { organisationId } });
}

export async function findInvitation(db: Db, ticket: string): Promise<Invitation | undefined> {
  return (await selectValid(db, { hash: hashOf(ticket) }))[0];
}

export async function deleteInvitation(db: Db, { workspaceId }: Scope, id: string): Promise<Invitation> {
  const row = await db.invitation.findFirst({ where: { id, workspaceId }, include: INCLUDE });
  if (!row) throw notFound('invitation', id);
  await db.invitation.deleteMany({ where: { id } });
  return toInvitation(row);
}

export async function deleteInvitationsTo(db: Db, organisationId: string, email: string): Promise<void> {
  await db.invitation.deleteMany({ where: { email, workspace: { organisationId } } });
}

async function selectValid(db: Db, where: Prisma.InvitationWhereInput): Promise<Invitation[]> {
  const rows = await db.invitation.findMany({
    where: { ...where, ...unexpired() },
    orderBy: { name: 'asc' },
    include: INCLUDE,
  });
  return rows.filter(authorMayStillInvite).map(toInvitation);
}

/** Otherwise a former admin or owner could return by an old link. */
function authorMayStillInvite({ invitedAs, invitedBy, workspace }: InvitationRow): boolean {
  switch (invitedAs) {
    case 'admin':
      return invitedBy.memberships.some(
        ({ workspaceId, role, removedAt }) => workspaceId === workspace.id && role === 'admin' && !removedAt,
      );
    case 'owner':
      return invitedBy.ownerships.some(({ organisationId }) => organisationId === workspace.organisationId);
    case 'install_admin':
      return invitedBy.isInstallAdmin;
  }
}

function toInvitation(row: InvitationRow): Invitation {
  const { id, workspaceId, email, name, role, invitedAs, invitedBy, expiresAt } = row;
  const makesOwner = invitedAs === 'install_admin';
  const member = invitedBy.memberships.find((each) => each.workspaceId === workspaceId);
  const author = makesOwner ? "The install's admin" : (member?.name ?? invitedBy.email ?? 'An owner');
  return {
    id,
    workspaceId,
    email,
    name,
    role,
    makesOwner,
    invitedBy: author,
    expiresAt: expiresAt.toISOString(),
  };
}
