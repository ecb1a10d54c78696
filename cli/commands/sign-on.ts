import { Argument } from '@commander-js/extra-typings';
import type { RuntreeClient } from '../../client';
import { Role } from '../../domain/common/shapes';
import { counted, KB, shorten } from '../../domain/common/text';
import {
  describeMapping,
  type GroupMapping,
  type SignOnAccount,
  type SignOnSettings,
} from '../../domain/sign-on/sign-on';
import { readSettings } from '../../server/settings';
import { askSecretly, readText } from '../input';
import { type Columns, printPage } from '../listing';
import { type Paint, printable } from '../output';
import { parseCount } from '../parsers';
import { details } from '../render';
import { openSession, outputOf, type Program } from '../session';

type Group = ReturnType<Program['command']>;

const MAPPING_COLUMNS: Columns<GroupMapping> = { GROUP: ({ group }) => group, GIVES: describeMapping };

const ACCOUNT_COLUMNS: Columns<SignOnAccount> = {
  ID: ({ id }) => id.slice(0, 8),
  NAME: ({ name }) => name,
  'E-MAIL': ({ email }) => email ?? '-',
  LINKED: ({ subject }) => (subject ? 'yes' : 'no'),
  GROUPS: ({ groups }) => printable(shorten(groups.join(', '), 80)) || '-',
};

export function addSignOnCommands(program: Program): void {
  const signOn = program
    .command('sign-on')
    .alias('sso')
    .description("Set up single sign-on, as the install's admin");
  addProviderCommands(program, signOn);
  addGroupCommands(program, signOn);
  addLinkCommands(program, signOn);
  addPasswordCommands(program, signOn);
}

function addProviderCommands(program: Program, signOn: Group): void {
  signOn
    .command('show', { isDefault: true })
    .description('Show the settings, and the redirect address to register (the default)')
    .action(async () => {
      const { client, out } = openSession(program);
      const settings = await client.call('GET /sign-on');
      out.result(settings, (paint) => renderSettings(settings, paint));
    });

  signOn
    .command('set')
    .description('Set up or change the provider, once it has accepted the client')
    .option('--issuer <url>')
    .option('--client-id <id>')
    .option('--new-secret', 'replace the client secret')
    .option('--name <name>', "what the sign-in page calls it (default: the issuer's host)")
    .option('--groups-claim <claim>', 'a claim, or a path such as realm_access.roles (default: groups)')
    .option('--scopes <scopes>', '(default: email, profile, and groups where it is offered)')
    .option('--no-scopes', 'go back to the default')
    .option('--session-hours <hours>', 'how long a session lasts (default: 24)', parseCount)
    .option(
      '--token-days <days>',
      "how long tokens work after their owner's last sign-on (default: 30)",
      parseCount,
    )
    .addHelpText(
      'after',
      '\nThe client secret is asked for, or read from stdin, with --issuer, --client-id or --new-secret.',
    )
    .action(async ({ newSecret, scopes, ...changes }) => {
      const { client, out } = openSession(program);
      const needsSecret = newSecret ?? changes.issuer ?? changes.clientId;
      const settings = await client.call('PATCH /sign-on', {
        ...changes,
        scopes: scopes === false ? null : scopes,
        clientSecret: needsSecret ? await askForSecret() : undefined,
      });
      out.result(settings, (paint) => renderSettings(settings, paint));
    });

  signOn
    .command('check')
    .description('Check that the provider answers, and accepts the client')
    .action(async () => {
      const { client, out } = openSession(program);
      const settings = await client.call('POST /sign-on/check');
      out.result(settings, () => `${settings.provider?.name ?? ''} answers, and accepts the client.`);
    });

  signOn
    .command('remove')
    .description('Remove single sign-on, with its sessions and all that its groups gave')
    .action(async () => {
      const { client, out } = openSession(program);
      await client.call('DELETE /sign-on');
      out.result({ removed: true }, () => 'Removed single sign-on.');
    });
}

function addGroupCommands(program: Program, signOn: Group): void {
  signOn
    .command('groups')
    .description("List what the provider's groups give")
    .action(async () => {
      const { client, out } = openSession(program);
      printPage(out, await client.call('GET /sign-on/groups'), MAPPING_COLUMNS, 'No group is mapped.');
    });

  signOn
    .command('map')
    .description('Give a group a role in a workspace, or make it own an organisation')
    .argument('<group>', 'exactly as the provider sends it')
    .addArgument(new Argument('<role>').choices([...Role.options, 'owner'] as const))
    .option('--in <name>', 'the workspace, or for owner the organisation (default: the one that you are in)')
    .action(async (group, role, { in: name }) => {
      const { client, out } = openSession(program);
      const { workspace } = await client.me();
      const gives =
        role === 'owner'
          ? { organisationId: await findOrganisationId(client, name ?? workspace.organisationId) }
          : { role, workspace: name ?? workspace.name };
      const mapping = await client.call('POST /sign-on/groups', { group, ...gives });
      out.result(mapping, () => `Whoever is in ${mapping.group} is now ${describeMapping(mapping)}.`);
    });

  signOn
    .command('unmap')
    .description('Take back, at once, what a group gives')
    .argument('<group>')
    .option('--in <name>', 'only in this workspace')
    .option('--owner', 'only its ownership: of the organisation named by --in, or of any')
    .action(async (group, { in: name, owner }) => {
      const { client, out } = openSession(program);
      const items = (await client.call('GET /sign-on/groups')).items.filter(
        (each) =>
          each.group === group &&
          (!name || each.target.name === name) &&
          (owner ? each.role === 'owner' : !name || each.role !== 'owner'),
      );
      if (items.length === 0) throw new Error('No mapping matches. `runtree sign-on groups` lists them.');
      for (const { id } of items) await client.call('DELETE /sign-on/groups/:id', id);
      out.result({ items }, () => `${group} no longer gives: ${items.map(describeMapping).join(', ')}.`);
    });
}

function addLinkCommands(program: Program, signOn: Group): void {
  signOn
    .command('accounts')
    .description('List all accounts, with whether each is linked and the groups that it was last in')
    .action(async () => {
      const { client, out } = openSession(program);
      printPage(out, await client.call('GET /sign-on/accounts'), ACCOUNT_COLUMNS, '');
    });

  signOn
    .command('link')
    .description('Print a link. Whoever opens it and signs on gets this account')
    .argument('<name, email or id>')
    .action(async (who) => {
      const { client, out } = openSession(program);
      const made = await client.call('POST /sign-on/accounts/:id/link', (await findAccount(client, who)).id);
      out.result(made, () => `Send this to ${made.name}. It works once, for a day:\n${made.link}`);
    });

  signOn
    .command('unlink')
    .description('Unlink an account, which loses what its groups gave')
    .argument('<name, email or id>')
    .action(async (who) => {
      const { client, out } = openSession(program);
      const { id, name } = await findAccount(client, who);
      await client.call('DELETE /sign-on/accounts/:id/link', id);
      out.result({ id, unlinked: true }, () => `Unlinked ${name}.`);
    });
}

function addPasswordCommands(program: Program, signOn: Group): void {
  signOn
    .command('passwords')
    .description('Turn passwords off or on, for the whole install')
    .addArgument(new Argument('<state>').choices(['off', 'on'] as const))
    .action(async (state) => {
      const { client, out } = openSession(program);
      out.result(await client.call(`POST /sign-on/passwords/${state}`), () => `Passwords are ${state}.`);
    });

  signOn
    .command('restore-passwords')
    .description("Turn passwords on without signing in. Run it on the stack's machine, or with DATABASE_URL")
    .action(async () => {
      const { restorePasswords } = await import('../stack/sign-in-link.js');
      await restorePasswords(readSettings(), outputOf(program));
    });
}

function askForSecret(): Promise<string> {
  return process.stdin.isTTY ? askSecretly('Client secret: ') : readText('-', 4 * KB);
}

async function findOrganisationId(client: RuntreeClient, wanted: string): Promise<string> {
  const { items } = await client.call('GET /organisations');
  return theOne(
    items.filter(({ id, name }) => id === wanted || name === wanted),
    wanted,
    'organisations',
  ).id;
}

async function findAccount(client: RuntreeClient, who: string): Promise<SignOnAccount> {
  const wanted = who.trim().toLowerCase();
  const { items } = await client.call('GET /sign-on/accounts');
  const found = items.filter(({ id, name, email }) => [id, id.slice(0, 8), name, email].includes(wanted));
  return theOne(found, who, 'sign-on accounts');
}

function theOne<Item>([first, ...others]: Item[], wanted: string, list: string): Item {
  if (first && others.length === 0) return first;
  const problem = first ? `Several match "${wanted}", so give the id` : `Nothing matches "${wanted}"`;
  throw new Error(`${problem}. \`runtree ${list}\` lists them.`);
}

function renderSettings({ redirectUrl, provider, allowsPasswords }: SignOnSettings, paint: Paint): string {
  return details(paint, {
    Provider: provider?.name ?? 'none yet: `runtree sign-on set --issuer … --client-id …` sets one',
    'Redirect address': redirectUrl,
    Issuer: provider?.issuer,
    'Client ID': provider?.clientId,
    Scopes: provider?.scopes,
    'Groups claim': provider?.groupsClaim,
    Sessions: provider && `end after ${counted(provider.sessionHours, 'hour')}`,
    Tokens: provider && `work for ${counted(provider.tokenDays, 'day')} after their owner's last sign-on`,
    Passwords: allowsPasswords ? 'on' : 'off',
  });
}
