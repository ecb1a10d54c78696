import { recordAudit } from '../../store/audit';
import type { Database } from '../../store/database';
import { findProvider, updateAllowsPasswords } from '../../store/sign-on';
import { findInstallAdmin } from '../../store/users';
import { selectWorkspacesOf } from '../../store/workspaces';

/** For whoever has the database. It is recorded in each workspace of the install's admin. */
export async function turnPasswordsOnFromServer(db: Database): Promise<void> {
  await db.$transaction(async (tx) => {
    const admin = await findInstallAdmin(tx);
    if (!admin || (await findProvider(tx))?.allowsPasswords !== false) return;
    await updateAllowsPasswords(tx, true);
    for (const { id: workspaceId } of await selectWorkspacesOf(tx, admin.id)) {
      await recordAudit(
        tx,
        { workspaceId, name: 'the server', channel: 'cli' },
        { action: 'Turn passwords on' },
      );
    }
  });
}
