import type { Db } from './database';
import { UNLINKED } from './identities';

/** All links that open an account go too: the former admin may have kept one, for any account. */
export async function setInstallAdmin(tx: Db, userId: string): Promise<void> {
  await tx.user.updateMany({ where: { isInstallAdmin: true }, data: { isInstallAdmin: false } });
  await tx.user.update({ where: { id: userId }, data: { isInstallAdmin: true } });
  await tx.ticket.deleteMany();
}

/** Leaves them no way to sign in: no password, single sign-on, session, token or chat account. */
export async function shutOut(tx: Db, userId: string): Promise<void> {
  await tx.user.update({ where: { id: userId }, data: UNLINKED });
  await deleteCredentials(tx, userId);
}

export async function deleteCredentials(tx: Db, userId: string): Promise<void> {
  const where = { userId };
  await tx.user.update({ where: { id: userId }, data: { passwordHash: null } });
  await tx.session.deleteMany({ where });
  await tx.token.deleteMany({ where });
  await tx.chatAccount.deleteMany({ where });
  await tx.linkCode.deleteMany({ where });
  await tx.invitation.deleteMany({ where: { invitedById: userId } });
}
