import { Argument, Option } from '@commander-js/extra-typings';
import { Role } from '../../domain/common/shapes';
import { type Invitation, type Member, suggestName } from '../../domain/people/people';
import { type Columns, printPage } from '../listing';
import { ago } from '../render';
import { openSession, type Program } from '../session';

const MEMBER_COLUMNS: Columns<Member> = {
  NAME: ({ name }) => name,
  ROLE: ({ role, isFromGroup, isInstallAdmin }) =>
    [role, isFromGroup && 'from a group', isInstallAdmin && "the install's admin"].filter(Boolean).join(', '),
  'E-MAIL': ({ email }) => email ?? '-',
  JOINED: ({ joinedAt }) => ago(joinedAt),
};

const INVITATION_COLUMNS: Columns<Invitation> = {
  NAME: ({ name }) => name,
  ROLE: ({ role }) => role,
  'E-MAIL': ({ email }) => email,
  'INVITED BY': ({ invitedBy }) => invitedBy,
  EXPIRES: ({ expiresAt }) => expiresAt.slice(0, 10),
};

export function addMemberCommands(program: Program): void {
  const members = program.command('member').alias('members').description('List, invite and remove members');

  members
    .command('list', { isDefault: true })
    .description('List members (the default)')
    .action(async () => {
      const { client, out } = openSession(program);
      printPage(out, await client.members(), MEMBER_COLUMNS, '');
    });

  members
    .command('invite')
    .description('Print a link with which someone joins. It works once, for a week')
    .argument('<email>')
    .option(
      '--name <name>',
      'what `approvers` and the audit log call them, for good (default: from the address)',
    )
    .addOption(new Option('--role <role>').choices(Role.options).default('member' as const))
    .action(async (email, { name = suggestName(email), role }) => {
      const { client, out } = openSession(program);
      const made = await client.invite({ email, name, role });
      out.result(made, () => `Send this to ${made.email}, who will be ${made.name} (${role}):\n${made.link}`);
    });

  members
    .command('invitations')
    .description('List open invitations')
    .action(async () => {
      const { client, out } = openSession(program);
      printPage(out, await client.invitations(), INVITATION_COLUMNS, 'No open invitations.');
    });

  members
    .command('uninvite')
    .description('Withdraw an invitation')
    .argument('<name or email>')
    .action(async (who) => {
      const { client, out } = openSession(program);
      const { id, email } = findPerson((await client.invitations()).items, who, 'member invitations');
      await client.withdrawInvitation(id);
      out.result({ id, removed: true }, () => `Withdrew the invitation of ${email}.`);
    });

  members
    .command('role')
    .description("Change a member's role")
    .argument('<name or email>')
    .addArgument(new Argument('<role>').choices(Role.options))
    .action(async (who, role) => {
      const { client, out } = openSession(program);
      const member = await client.changeRole(findPerson((await client.members()).items, who).id, role);
      out.result(member, () => `${member.name} now has the role ${role}.`);
    });

  members
    .command('remove')
    .description('Remove a member, with their tokens and sessions here')
    .argument('<name or email>')
    .action(async (who) => {
      const { client, out } = openSession(program);
      const { id, name } = findPerson((await client.members()).items, who);
      await client.removeMember(id);
      out.result({ id, removed: true }, () => `Removed ${name}.`);
    });

  members
    .command('reset-password')
    .description("Print a link to a new password, for anyone in the install. Only the install's admin may")
    .argument('<email>')
    .action(async (email) => {
      const { client, out } = openSession(program);
      const reset = await client.offerReset(email);
      out.result(reset, () => `Send this to ${reset.email}. It works once, for a day:\n${reset.link}`);
    });
}

function findPerson<Person extends Member | Invitation>(
  people: Person[],
  who: string,
  list = 'members',
): Person {
  const wanted = who.trim().toLowerCase();
  const found = people.find(({ name, email }) => name === wanted || email === wanted);
  if (!found) throw new Error(`Nobody matches "${who}". \`runtree ${list}\` lists them.`);
  return found;
}
