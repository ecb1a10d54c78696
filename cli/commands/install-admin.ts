import { readSettings } from '../../server/settings';
import { openSession, outputOf, type Program } from '../session';

export function addInstallAdminCommands(program: Program): void {
  const admin = program.command('admin').description("Replace the install's admin");

  admin
    .command('replace')
    .description("Make a member of this workspace the install's admin, in your place")
    .argument('<name or email>')
    .action(async (who) => {
      const { client, out } = openSession(program);
      const wanted = who.trim().toLowerCase();
      const member = (await client.members()).items.find(
        ({ name, email }) => name === wanted || email === wanted,
      );
      if (!member) throw new Error(`Nobody matches "${who}". \`runtree members\` lists them.`);
      const successor = await client.call('POST /install-admin', { userId: member.id });
      out.result(successor, () => `${successor.name} is now the install's admin. You keep your other roles.`);
    });

  // Loaded on demand, so that the other commands do not pay for the client of Postgres.
  admin
    .command('recover')
    .description(
      "Replace one who has left, and end their access. Run it on the stack's machine, or with DATABASE_URL",
    )
    .argument('<email>', "the successor's")
    .action(async (email) =>
      (await import('../stack/recover-admin.js')).recoverAdmin(readSettings(), email, outputOf(program)),
    );
}
