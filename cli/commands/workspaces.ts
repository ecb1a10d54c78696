import { readSettings } from '../../server/settings';
import { printPage } from '../listing';
import { type Login, readLogin, saveLogin } from '../login';
import { findWorkspace, openOrganisation } from '../organisation';
import { connect, openSession, type Program } from '../session';

export function addWorkspaceCommands(program: Program): void {
  program.option('--workspace <name>', 'act in another of your workspaces');
  const workspaces = program
    .command('workspace')
    .alias('workspaces')
    .description('List, switch, create, rename and delete workspaces');

  workspaces
    .command('list', { isDefault: true })
    .description('List your workspaces (the default)')
    .action(async () => {
      const { client, out } = openSession(program);
      const current = (await client.me()).workspace.id;
      printPage(
        out,
        await client.workspaces(),
        {
          NAME: ({ name }) => name,
          ROLE: ({ role }) => role,
          '': ({ id }) => (id === current ? 'in use' : ''),
        },
        '',
      );
    });

  workspaces
    .command('create')
    .description('Create a workspace, with you as its admin. An owner of the organisation may')
    .argument('<name>')
    .action(async (name) => {
      const { client, out, organisation } = await openOrganisation(program);
      const made = program.opts().organisation
        ? await client.call('POST /organisations/:id/workspaces', organisation.id, { name })
        : await client.createWorkspace(name);
      out.result(made, () => `Created ${made.name}. \`runtree workspace use ${made.name}\` goes there.`);
    });

  workspaces
    .command('rename')
    .description('Rename a workspace, as an owner. Its former name goes on working')
    .argument('<name>')
    .argument('<new name>')
    .action(async (former, name) => {
      const session = await openOrganisation(program);
      const { client, out, organisation } = session;
      const { id } = await findWorkspace(session, former);
      const renamed = await client.call('PATCH /organisations/:id/workspaces/:itemId', organisation.id, id, {
        name,
      });
      out.result(renamed, () => `Renamed ${former} to ${renamed.name}.`);
    });

  workspaces
    .command('delete')
    .description('Delete a workspace for good, with its runs, projects and secrets, as an owner')
    .argument('<name>')
    .option('--confirm <name>', 'its name once more')
    .action(async (name, { confirm }) => {
      const session = await openOrganisation(program);
      const { client, out, organisation } = session;
      const { id } = await findWorkspace(session, name);
      if (!confirm) {
        throw new Error(
          `This deletes ${name} for good, with its runs, projects and secrets. Add --confirm ${name}.`,
        );
      }
      const { home } = readSettings();
      const login = readLogin(home);
      const wasChosen = login?.url === client.url && (await isChosen(login, id));
      await client.call('POST /organisations/:id/workspaces/:itemId/delete', organisation.id, id, {
        name: confirm,
      });
      if (wasChosen) saveLogin(home, { ...login, workspace: undefined });
      out.result({ id, removed: true }, () => `Deleted ${name}. \`runtree workspace\` shows where you are.`);
    });

  workspaces
    .command('use')
    .description('Act in this workspace from now on')
    .argument('<name>')
    .action(async (name) => {
      const { home, token } = readSettings();
      if (token) throw new Error('RUNTREE_TOKEN is set, and decides the workspace. Unset it first.');
      const { client, out } = openSession(program, { workspace: name });
      const { workspace, role } = await client.me();
      const login = readLogin(home);
      if (login?.token && login.url !== client.url) {
        throw new Error(`You are signed in at ${login.url}. For ${client.url}, use --workspace.`);
      }
      saveLogin(home, { ...login, url: client.url, workspace: workspace.name });
      out.result({ ...workspace, role }, () => `Now in ${workspace.name}, as ${role}.`);
    });
}

/** The stored choice may be a former name, so the server is asked. */
async function isChosen({ workspace }: Login, id: string): Promise<boolean> {
  const me = workspace
    ? await connect({ workspace })
        .me()
        .catch(() => undefined)
    : undefined;
  return me?.workspace.id === id;
}
