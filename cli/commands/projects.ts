import { type Command, Option } from '@commander-js/extra-typings';
import { itemsOf } from '../../domain/environment/consent';
import type { Services, Verify } from '../../domain/sandbox/environment';
import { ForgeKind, type ForgeSettings } from '../../domain/forge/forge';
import { recognisedForge } from '../../domain/forge/location';
import { MAX_SECRET_BYTES } from '../../domain/sandbox/limits';
import type { Author, GitCredential, ProjectChanges } from '../../domain/project/project';
import { absoluteRepoUrl } from '../checkout/git';
import { readSettingsFile, readText } from '../input';
import { cursorOption, limitOption, printPage } from '../listing';
import { findProject } from '../lookup';
import { collect, parseUsd } from '../parsers';
import { shortId } from '../render';
import { openSession, type Program } from '../session';
import { describeProject, PROJECT_COLUMNS } from '../views';

type TextFlags =
  'branch' | 'image' | 'tokenSecret' | 'username' | 'sshKeySecret' | 'knownHosts' | 'setup' | 'services';
type ProjectFlags = Partial<
  Record<TextFlags | 'forgeUrl' | 'forgeSecret' | 'githubApp' | 'author', string> & {
    forge: ForgeKind | 'auto';
    defaultSetup: true;
    verify: string[];
    defaultVerify: true;
    check: boolean;
    allowHost: string[];
    monthlyBudget: number | false;
    mend: boolean;
    requireOtherApprover: boolean;
    requireProof: boolean;
  }
>;

const ADD_HELP = `
A credential names a secret, so store that first:
  runtree secret set GITHUB_TOKEN
  runtree projects add shop https://github.com/acme/shop.git --token-secret GITHUB_TOKEN

  runtree secret set DEPLOY_KEY --file deploy_key
  ssh-keyscan github.com > known_hosts
  runtree projects add shop git@github.com:acme/shop.git --ssh-key-secret DEPLOY_KEY --known-hosts known_hosts

Pull requests and issues need the forge's API. Name a forge that you host, and a token if git uses SSH:
  runtree projects add shop https://git.acme.dev/web/shop.git --token-secret GITLAB_TOKEN --forge gitlab
  runtree projects edit shop --forge-secret GITHUB_TOKEN`;

export function addProjectCommands(program: Program): void {
  const projects = program.command('projects').description('List, add, edit and archive projects');

  projects
    .command('list', { isDefault: true })
    .description('List projects (the default)')
    .option('--archived', 'the archived ones')
    .addOption(limitOption())
    .addOption(cursorOption())
    .action(async ({ archived, ...paging }) => {
      const { client, out } = openSession(program);
      const page = await client.projects({ ...paging, archived: archived && 'true' });
      printPage(out, page, PROJECT_COLUMNS, 'No projects.');
    });

  projects
    .command('show')
    .description("Show a project's settings, and what it has spent this month")
    .argument('<project>')
    .action(async (nameOrId) => {
      const { client, out } = openSession(program);
      const project = await findProject(client, nameOrId);
      out.result(project, (paint) => describeProject(project, paint));
    });

  projectFlags(projects.command('add').argument('<name>').argument('<url>', 'HTTPS, SSH or a local path'))
    .description('Add a repository, and check that it can be read')
    .addHelpText('after', ADD_HELP)
    .action(async (name, url, flags) => {
      const { client, out } = openSession(program);
      const repoUrl = absoluteRepoUrl(url);
      const project = await client.createProject({
        ...(await projectChanges(flags)),
        forge: changedForge(repoUrl, null, flags),
        name,
        repoUrl,
      });
      out.result(project, () => `Added the project ${project.name} (${shortId(project)}).`);
    });

  projectFlags(projects.command('edit').argument('<project>'))
    .description('Change a project')
    .option('--name <name>', 'a new name')
    .option('--url <url>', 'a new address')
    .option('--remove-host <host>', 'no longer allow this host; repeat for more', collect)
    .option('--remove-secret <secret>', "no longer let the repository's files name this secret", collect)
    .option('--remove-image <image>', "no longer let the repository's files name this image", collect)
    .option('--no-credential', 'remove the credential')
    .action(async (nameOrId, flags) => {
      const { client, out } = openSession(program);
      const { id, repoUrl, forge, ...before } = await findProject(client, nameOrId);
      const lowered = (hosts?: string[]): string[] | undefined => hosts?.map((host) => host.toLowerCase());
      const project = await client.editProject(id, {
        ...(await projectChanges(flags)),
        allowedHosts: changedList(
          'hosts',
          before.allowedHosts,
          lowered(flags.allowHost),
          lowered(flags.removeHost),
        ),
        allowedSecrets: changedList('secrets', before.allowedSecrets, [], flags.removeSecret),
        allowedImages: changedList('images', before.allowedImages, [], flags.removeImage),
        forge: changedForge(flags.url ?? repoUrl, forge, flags),
        ...(!flags.credential && { credential: null }),
        name: flags.name,
        repoUrl: flags.url && absoluteRepoUrl(flags.url),
      });
      out.result(project, () => `Saved the project ${project.name}.`);
    });

  projects
    .command('allow')
    .description(
      "Consent to what the repository's own files name. Anyone who can push to it can then use these",
    )
    .argument('<project>')
    .option('--secret <secret>', 'repeat for more', collect)
    .option('--host <host>', 'repeat for more', collect)
    .option('--image <image>', 'repeat for more', collect)
    .action(async (nameOrId, { secret: secrets = [], host: hosts = [], image: images = [] }) => {
      const { client, out } = openSession(program);
      const given = { secrets, hosts, images };
      if (itemsOf(given).length === 0) {
        throw new Error(
          'Name a --secret, --host or --image. `runtree config show` says which the repository needs.',
        );
      }
      const project = await client.call(
        'POST /projects/:id/consent',
        (await findProject(client, nameOrId)).id,
        given,
      );
      out.result(project, () => `The project ${project.name} now allows ${itemsOf(given).join(', ')}.`);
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
    .option('--author <author>', 'who its commits are by, as "Name <address>"; empty for Runtree')
    .option('--image <name>', 'core, node, full or an image of your own; empty to choose by the repository')
    .option('--setup <script>', 'a bash script that runs before the work; empty for none')
    .addOption(new Option('--default-setup', 'leave the setup to the repository').conflicts('setup'))
    .option(
      '--verify <name=command>',
      'a command that tests the code; repeat for all of them; empty for none',
      collect,
    )
    .addOption(new Option('--default-verify', 'leave those commands to the repository').conflicts('verify'))
    .addOption(
      new Option('--no-check', 'save without contacting the repository').conflicts([
        'verify',
        'defaultVerify',
      ]),
    )
    .option('--services <path>', 'a YAML file of all its services, such as a database; empty for none')
    .option('--allow-host <host>', 'a host that sandboxes may reach; repeat for more', collect)
    .option('--monthly-budget <usd>', 'stop all agents once they have spent this in a month', parseUsd)
    .option('--no-monthly-budget', 'remove that budget')
    .option('--mend', 'send a pull request back to its agent when its base moves and breaks it (default)')
    .option('--no-mend', 'only show that on the pull request')
    .option('--require-other-approver', 'publish only what somebody who did not start it has approved')
    .option('--no-require-other-approver', 'drop that rule (default)')
    .option('--require-proof', "publish only what has passed a proof with the project's own commands")
    .option('--no-require-proof', 'drop that rule (default)')
    .addOption(
      new Option('--token-secret <secret>', 'for HTTPS: the secret that holds a token').conflicts(
        'sshKeySecret',
      ),
    )
    .addOption(
      new Option('--github-app <name>', 'or a GitHub App, for git and for the forge').conflicts([
        ...['tokenSecret', 'sshKeySecret'],
        ...['forge', 'forgeUrl', 'forgeSecret'],
      ]),
    )
    .option('--username <name>', "the token's user, where the server wants one")
    .option('--ssh-key-secret <secret>', 'for SSH: the secret that holds a private key')
    .option('--known-hosts <path>', "for SSH: a file with the server's host key")
    .addOption(
      new Option(
        '--forge <kind>',
        'the server of its pull requests and issues; auto goes by the host',
      ).choices([...ForgeKind.options, 'auto' as const]),
    )
    .option('--forge-url <url>', "the forge's API; empty for the usual address")
    .option(
      '--forge-secret <secret>',
      'the secret that holds its API token; empty for that of --token-secret',
    );
}

async function projectChanges(flags: ProjectFlags): Promise<ProjectChanges> {
  const emptyAsNull = (value?: string): string | null | undefined => (value === '' ? null : value);
  return {
    baseBranch: emptyAsNull(flags.branch),
    author: flags.author === undefined ? undefined : authorOf(flags.author),
    image: emptyAsNull(flags.image),
    credential: await credentialOf(flags),
    setup: flags.defaultSetup ? null : flags.setup,
    verify: flags.check !== false && (flags.defaultVerify ? null : flags.verify && commandsOf(flags.verify)),
    services: flags.services === undefined ? undefined : await readServices(flags.services),
    allowedHosts: flags.allowHost,
    monthlyBudgetUsd: flags.monthlyBudget === false ? null : flags.monthlyBudget,
    mendPullRequests: flags.mend,
    requireOtherApprover: flags.requireOtherApprover,
    requireProof: flags.requireProof,
  };
}

function authorOf(text: string): Author | null {
  if (!text) return null;
  const [, name, email] = /^([^<>]+)<([^<>]+)>$/.exec(text.trim()) ?? [];
  if (!name || !email) throw new Error('--author must look like "Shop Bot <bot@acme.dev>".');
  return { name, email };
}

/** The file may hold them as a workflow's node does, under `services:`. */
async function readServices(path: string): Promise<Services> {
  const file = path ? await readSettingsFile(path) : {};
  return (Object.keys(file).join() === 'services' ? file.services : file) as Services;
}

function changedList(
  noun: string,
  current: string[],
  added: string[] = [],
  removed: string[] = [],
): string[] | undefined {
  if (added.length + removed.length === 0) return undefined;
  const entries = new Set([...current, ...added]);
  for (const entry of removed) {
    if (!entries.delete(entry)) {
      throw new Error(`${entry} is not among the allowed ${noun}: ${current.join(', ')}`);
    }
  }
  return [...entries];
}

function commandsOf(pairs: string[]): Verify {
  return Object.fromEntries(
    pairs.filter(Boolean).map((pair) => {
      const [, name, command] = /^([^=\s]+)=(.*)$/s.exec(pair) ?? [];
      if (!name || !command) throw new Error(`--verify must look like test='npm test'.`);
      return [name, command];
    }),
  );
}

function changedForge(
  repoUrl: string,
  current: ForgeSettings | null,
  { forge, forgeUrl, forgeSecret, githubApp }: ProjectFlags,
): ForgeSettings | null | undefined {
  if (githubApp) return null;
  if ((forgeUrl ?? forgeSecret) === undefined) {
    if (!forge) return undefined;
    if (forge === 'auto') return null;
  }
  const kind =
    forge === 'auto' ? recognisedForge(repoUrl) : (forge ?? current?.kind ?? recognisedForge(repoUrl));
  if (!kind) throw new Error(`Say which forge this is, with --forge ${ForgeKind.options.join(', ')}.`);
  return {
    kind,
    apiUrl: (forgeUrl ?? current?.apiUrl) || undefined,
    secret: (forgeSecret ?? current?.secret) || undefined,
  };
}

async function credentialOf({
  tokenSecret,
  username,
  sshKeySecret,
  knownHosts,
  githubApp,
}: ProjectFlags): Promise<GitCredential | undefined> {
  if (username && !tokenSecret) throw new Error('--username goes with --token-secret.');
  if (Boolean(sshKeySecret) !== Boolean(knownHosts)) {
    throw new Error('SSH needs both --ssh-key-secret and --known-hosts.');
  }
  if (sshKeySecret && knownHosts) {
    return { kind: 'ssh', secret: sshKeySecret, knownHosts: await readText(knownHosts, MAX_SECRET_BYTES) };
  }
  if (githubApp) return { kind: 'github_app', app: githubApp };
  return tokenSecret ? { kind: 'token', secret: tokenSecret, username } : undefined;
}
