import { readSettings } from '../../server/settings';
import { printPage } from '../listing';
import { readLogin, saveLogin } from '../login';
import { openSession, type Program } from '../session';

export function addWorkspaceCommands(program: Program): void {
  program.option('--workspace <name>', 'act in another of your workspaces');
  const workspaces = program
    .command('workspace')
    .alias('workspaces')
    .description('List, create and switch workspaces');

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
    .description("Create a workspace, with you as its admin. Only the install's admin may")
    .argument('<name>')
    .action(async (name) => {
      const { client, out } = openSession(program);
      const made = await client.createWorkspace(name);
      out.result(made, () => `Created ${made.name}. \`runtree workspace use ${made.name}\` goes there.`);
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
