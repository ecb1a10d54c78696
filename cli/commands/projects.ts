import { type Command, Option } from '@commander-js/extra-typings';
import { MAX_SECRET_BYTES } from '../../domain/limits';
import type { GitCredential, ProjectChanges } from '../../domain/project';
import { absoluteRepoUrl } from '../checkout/git';
import { readText } from '../input';
import { limitOption, printPage } from '../listing';
import { findProject } from '../lookup';
import { shortId } from '../render';
import { openSession, type Program } from '../session';
import { PROJECT_COLUMNS } from '../views';

type ProjectFlags = Partial<
  Record<'branch' | 'image' | 'tokenSecret' | 'username' | 'sshKeySecret' | 'knownHosts', string>
>;

const ADD_HELP = `
A credential names a secret, so store that first:
  runtree secret set GITHUB_TOKEN
  runtree projects add shop https://github.com/acme/shop.git --token-secret GITHUB_TOKEN

  runtree secret set DEPLOY_KEY --file deploy_key
  ssh-keyscan github.com > known_hosts
  runtree projects add shop git@github.com:acme/shop.git --ssh-key-secret DEPLOY_KEY --known-hosts known_hosts`;

export function addProjectCommands(program: Program): void {
  const projects = program.command('projects').description('List, add, edit and archive projects');

  projects
    .command('list', { isDefault: true })
    .description('List projects (the default)')
    .option('--archived', 'the archived ones')
    .addOption(limitOption())
    .option('--cursor <cursor>', 'continue an earlier list')
    .action(async ({ archived, ...paging }) => {
      const { client, out } = openSession(program);
      printPage(
        out,
        await client.projects({ ...paging, archived: archived && 'true' }),
        PROJECT_COLUMNS,
        'No projects.',
      );
    });

  projectFlags(projects.command('add').argument('<name>').argument('<url>', 'HTTPS, SSH or a local path'))
    .description('Add a repository, and check that it can be read')
    .addHelpText('after', ADD_HELP)
    .action(async (name, url, flags) => {
      const { client, out } = openSession(program);
      const project = await client.createProject({
        ...(await projectChanges(flags)),
        name,
        repoUrl: absoluteRepoUrl(url),
      });
      out.result(project, () => `Added the project ${project.name} (${shortId(project)}).`);
    });

  projectFlags(projects.command('edit').argument('<project>'))
    .description('Change a project')
    .option('--name <name>', 'a new name')
    .option('--url <url>', 'a new address')
    .option('--no-credential', 'remove the credential')
    .action(async (nameOrId, flags) => {
      const { client, out } = openSession(program);
      const project = await client.editProject((await findProject(client, nameOrId)).id, {
        ...(await projectChanges(flags)),
        ...(!flags.credential && { credential: null }),
        name: flags.name,
        repoUrl: flags.url && absoluteRepoUrl(flags.url),
      });
      out.result(project, () => `Saved the project ${project.name}.`);
    });

  for (const verb of ['archive', 'unarchive'] as const) {
    projects
      .command(verb)
      .description(
        verb === 'archive' ? 'Hide a project and stop new runs; its history stays' : 'Bring a project back',
      )
      .argument('<project>')
      .action(async (nameOrId) => {
        const { client, out } = openSession(program);
        const project = await client.archiveProject((await findProject(client, nameOrId)).id, verb);
        out.result(project, () => `The project ${project.name} is ${verb}d.`);
      });
  }
}

function projectFlags<Args extends unknown[]>(command: Command<Args>): Command<Args, ProjectFlags> {
  return command
    .option('--branch <name>', "the base branch; empty for the remote's default")
    .option('--image <name>', "the sandbox's Docker image; empty for the default")
    .addOption(
      new Option('--token-secret <secret>', 'for HTTPS: the secret that holds a token').conflicts(
        'sshKeySecret',
      ),
    )
    .option('--username <name>', "the token's user, where the server wants one")
    .option('--ssh-key-secret <secret>', 'for SSH: the secret that holds a private key')
    .option('--known-hosts <path>', "for SSH: a file with the server's host key");
}

async function projectChanges(flags: ProjectFlags): Promise<ProjectChanges> {
  const emptyAsNull = (value?: string): string | null | undefined => (value === '' ? null : value);
  return {
    baseBranch: emptyAsNull(flags.branch),
    image: emptyAsNull(flags.image),
    credential: await credentialOf(flags),
  };
}

async function credentialOf({
  tokenSecret,
  username,
  sshKeySecret,
  knownHosts,
}: ProjectFlags): Promise<GitCredential | undefined> {
  if (username && !tokenSecret) throw new Error('--username goes with --token-secret.');
  if (Boolean(sshKeySecret) !== Boolean(knownHosts)) {
    throw new Error('SSH needs both --ssh-key-secret and --known-hosts.');
  }
  if (sshKeySecret && knownHosts) {
    return { kind: 'ssh', secret: sshKeySecret, knownHosts: await readText(knownHosts, MAX_SECRET_BYTES) };
  }
  return tokenSecret ? { kind: 'token', secret: tokenSecret, username } : undefined;
}
