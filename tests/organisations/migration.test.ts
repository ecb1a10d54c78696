import { randomUUID } from 'node:crypto';
import { openDatabase } from '../../store/database';
import { selectInvitations } from '../../store/invitations';
import { migrate } from '../../store/migrate';
import { selectOrganisationsOf } from '../../store/organisations';
import { selectWorkspacesIn } from '../../store/workspaces';
import { databaseWith, RELEASED } from '../support/earlier-database';

test("an install's workspaces become one organisation of its admin's, and its invitations stay open", async () => {
  const { url, sql } = await databaseWith(RELEASED);
  const [first, second] = [randomUUID(), randomUUID()];
  // Each workspace has an admin with the same id.
  for (const id of [first, second]) {
    await sql('INSERT INTO workspaces (id, name) VALUES ($1, $2)', [id, id]);
    await sql('INSERT INTO users (id, is_install_admin) VALUES ($1, $2)', [id, id === first]);
    await sql("INSERT INTO members (workspace_id, user_id, name, role) VALUES ($1, $1, 'boss', 'admin')", [
      id,
    ]);
  }
  await sql(
    `INSERT INTO invitations (id, hash, workspace_id, email, name, role, invited_by_id, expires_at)
     VALUES ($1, 'a hash', $1, 'ann@example.com', 'ann', 'member', $1, now() + interval '1 day')`,
    [second],
  );

  await migrate(url);
  const db = openDatabase(url);
  await using _closing = { [Symbol.asyncDispose]: () => db.$disconnect() };

  const [organisation] = await selectOrganisationsOf(db, first, true);
  expect(organisation).toMatchObject({ name: 'default', isOwner: true });
  expect(await selectOrganisationsOf(db, second, false)).toEqual([{ ...organisation, isOwner: false }]);
  expect(await selectWorkspacesIn(db, organisation.id)).toHaveLength(2);
  expect(await selectInvitations(db, { workspaceId: second })).toMatchObject([
    { name: 'ann', invitedBy: 'boss', makesOwner: false },
  ]);
});
