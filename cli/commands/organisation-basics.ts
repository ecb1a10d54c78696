import type { Organisation, OrganisationWorkspace } from '../../domain/people/organisation';
import type { NewInvitation } from '../../domain/people/people';
import { type Columns, cursorOption, limitOption, printPage } from '../listing';
import { openOrganisation } from '../organisation';
import { printable } from '../output';
import { openSession, type Program } from '../session';
import { AUDIT_COLUMNS } from './audit';
import { addOrganisationMemberCommands } from './organisation-members';

const COLUMNS: Columns<Organisation> = {
  NAME: ({ name }) => printable(name),
  ID: ({ id }) => id,
  '': ({ isOwner }) => (isOwner ? 'you own it' : ''),
};

const WORKSPACE_COLUMNS: Columns<OrganisationWorkspace> = {
  NAME: ({ name }) => name,
  MEMBERS: ({ members }) => String(members),
};

export function addOrganisationBasics(group: ReturnType<Program['command']>, program: Program): void {
  group
    .command('list', { isDefault: true })
    .description('List your organisations (the default)')
    .action(async () => {
      const { client, out } = openSession(program);
      printPage(out, await client.call('GET /organisations'), COLUMNS, '');
    });

  group
    .command('create')
    .description("Create an organisation, as the install's admin")
    .argument('<name>')
    .argument('<workspace>', 'the name of its first workspace')
    .option('--owner <email>', 'whom to invite as its first owner (default: you own it)')
    .action(async (name, workspace, { owner }) => {
      const { client, out } = openSession(program);
      const made = await client.call('POST /organisations', { name, workspace, email: owner });
      const next = made.invitation
        ? passOn(made.invitation)
        : `\`runtree workspace use ${workspace}\` goes there.`;
      out.result(made, () => `Created ${printable(made.name)}. ${next}`);
    });

  group
    .command('invite-owner')
    .description("Print a link with which someone becomes an owner, as the install's admin")
    .argument('<email>')
    .action(async (email) => {
      const { client, out, organisation } = await openOrganisation(program);
      const made = await client.call('POST /organisations/:id/owner-invitations', organisation.id, { email });
      out.result(made, () => passOn(made));
    });

  group
    .command('rename')
    .description('Rename the organisation')
    .argument('<new name>')
    .action(async (name) => {
      const { client, out, organisation } = await openOrganisation(program);
      const renamed = await client.call('PATCH /organisations/:id', organisation.id, { name });
      out.result(renamed, () => printable(`Renamed ${organisation.name} to ${renamed.name}.`));
    });

  group
    .command('workspaces')
    .description('List all its workspaces. `runtree workspace` changes them')
    .action(async () => {
      const { client, out, organisation } = await openOrganisation(program);
      printPage(
        out,
        await client.call('GET /organisations/:id/workspaces', organisation.id),
        WORKSPACE_COLUMNS,
        '',
      );
    });

  addOrganisationMemberCommands(group, program);

  group
    .command('audit')
    .description('Show what its owners changed')
    .option('--search <text>', "text in the owner's address, the action or its subject's name")
    .addOption(limitOption())
    .addOption(cursorOption())
    .action(async (query) => {
      const { client, out, organisation } = await openOrganisation(program);
      const page = await client.call('GET /organisations/:id/audit', organisation.id, query);
      printPage(out, page, AUDIT_COLUMNS, 'Nothing in the audit log matches.');
    });
}

function passOn({ email, link }: NewInvitation): string {
  return `Send this to ${email}, who will be an owner. It works once, for a week:\n${link}`;
}
