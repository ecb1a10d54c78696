import { Argument, Option } from '@commander-js/extra-typings';
import { Role } from '../../domain/common/shapes';
import { describeMemberships, type Person } from '../../domain/people/organisation';
import { type Invitation, suggestName } from '../../domain/people/people';
import { type Columns, printPage } from '../listing';
import { findWorkspace, openOrganisation, type OrganisationSession } from '../organisation';
import type { Program } from '../session';

type Group = ReturnType<Program['command']>;

const COLUMNS: Columns<Person> = {
  WHO: ({ name }) => name,
  OWNER: ({ isOwner }) => (isOwner ? 'yes' : ''),
  WORKSPACES: describeMemberships,
};

export function addOrganisationMemberCommands(group: Group, program: Program): void {
  const members = group
    .command('member')
    .alias('members')
    .description('Manage the members of all its workspaces');

  members
    .command('list', { isDefault: true })
    .description('List them, with their roles (the default)')
    .action(async () => {
      const { client, out, organisation } = await openOrganisation(program);
      printPage(out, await client.call('GET /organisations/:id/members', organisation.id), COLUMNS, '');
    });

  members
    .command('role')
    .description('Give one a role in a workspace, which adds them to it if need be')
    .argument('<email>')
    .argument('<workspace>')
    .addArgument(new Argument('<role>').choices(Role.options))
    .option('--name <name>', 'in a workspace that is new to them (default: their name in another)')
    .action(async (who, where, role, { name }) => {
      const session = await openOrganisation(program);
      const { client, out, organisation } = session;
      const { id } = await findPerson(session, who);
      const workspace = await findWorkspace(session, where);
      const body = { workspaceId: workspace.id, role, name };
      const person = await client.call('PATCH /organisations/:id/members/:itemId', organisation.id, id, body);
      out.result(person, () => `${person.name} now has the role ${role} in ${workspace.name}.`);
    });

  members
    .command('remove')
    .description('Remove one from all workspaces, with their tokens and sessions there')
    .argument('<email>')
    .option('--from <workspace>', 'only from this one')
    .action(async (who, { from }) => {
      const session = await openOrganisation(program);
      const { client, out, organisation } = session;
      const { id, name } = await findPerson(session, who);
      if (from === undefined) {
        await client.call('DELETE /organisations/:id/members/:itemId', organisation.id, id);
      } else {
        const { id: workspaceId } = await findWorkspace(session, from);
        await client.call('POST /organisations/:id/members/:itemId/remove', organisation.id, id, {
          workspaceId,
        });
      }
      out.result({ id, removed: true }, () => `Removed ${name} from ${from ?? 'all workspaces'}.`);
    });

  addInvitationCommands(members, program);
  addOwnerCommands(group.command('owner').description('Add and remove owners'), program);
}

function addInvitationCommands(members: Group, program: Program): void {
  members
    .command('invite')
    .description('Print a link with which someone joins a workspace. It works once, for a week')
    .argument('<email>')
    .argument('<workspace>')
    .option(
      '--name <name>',
      'what `approvers` and the audit log call them, for good (default: from the address)',
    )
    .addOption(new Option('--role <role>').choices(Role.options).default('member' as const))
    .action(async (email, where, { name = suggestName(email), role }) => {
      const session = await openOrganisation(program);
      const { client, out, organisation } = session;
      const { id: workspaceId } = await findWorkspace(session, where);
      const body = { workspaceId, email, name, role };
      const made = await client.call('POST /organisations/:id/invitations', organisation.id, body);
      out.result(made, () => `Send this to ${made.email}, who will be ${made.name} (${role}):\n${made.link}`);
    });

  members
    .command('invitations')
    .description('List open invitations')
    .action(async () => {
      const { client, out, organisation } = await openOrganisation(program);
      const workspaces = await client.call('GET /organisations/:id/workspaces', organisation.id);
      const columns: Columns<Invitation> = {
        'E-MAIL': ({ email }) => email,
        WORKSPACE: ({ workspaceId }) => workspaces.items.find(({ id }) => id === workspaceId)?.name ?? '',
        ROLE: ({ role, makesOwner }) => (makesOwner ? `${role}, and owner` : role),
        EXPIRES: ({ expiresAt }) => expiresAt.slice(0, 10),
      };
      const page = await client.call('GET /organisations/:id/invitations', organisation.id);
      printPage(out, page, columns, 'No open invitations.');
    });

  members
    .command('uninvite')
    .description("Withdraw someone's invitations")
    .argument('<email>')
    .action(async (who) => {
      const { client, out, organisation } = await openOrganisation(program);
      const { items } = await client.call('GET /organisations/:id/invitations', organisation.id);
      const ids = items.filter(({ email }) => email === who.trim().toLowerCase()).map(({ id }) => id);
      if (ids.length === 0) throw new Error(`${who} has no open invitation.`);
      for (const id of ids) {
        await client.call('DELETE /organisations/:id/invitations/:itemId', organisation.id, id);
      }
      out.result({ ids, removed: true }, () => `Withdrew every invitation of ${who}.`);
    });
}

function addOwnerCommands(owners: Group, program: Program): void {
  owners
    .command('add')
    .description('Make a member of any workspace an owner')
    .argument('<email>')
    .action(async (who) => {
      const session = await openOrganisation(program);
      const { id: userId } = await findPerson(session, who);
      const owner = await session.client.call('POST /organisations/:id/owners', session.organisation.id, {
        userId,
      });
      session.out.result(owner, () => `${owner.name} is now an owner.`);
    });

  owners
    .command('remove')
    .description('Remove an owner, who stays a member')
    .argument('<email>')
    .action(async (who) => {
      const session = await openOrganisation(program);
      const { id, name } = await findPerson(session, who);
      await session.client.call('DELETE /organisations/:id/owners/:itemId', session.organisation.id, id);
      session.out.result({ id, removed: true }, () => `${name} is no longer an owner.`);
    });
}

async function findPerson({ client, organisation }: OrganisationSession, who: string): Promise<Person> {
  const wanted = who.trim().toLowerCase();
  const { items } = await client.call('GET /organisations/:id/members', organisation.id);
  const [person, other] = items.filter(({ id, name }) => name === wanted || id === wanted);
  if (!person) throw new Error(`Nobody matches "${who}". \`runtree organisation members\` lists them.`);
  if (other) throw new Error(`Several people are named "${who}". Give an id, which --json shows.`);
  return person;
}
