import type { Command } from '@commander-js/extra-typings';
import { describeProjects, type ProjectChoice } from '../../client/holders';
import { describeAccount } from '../../domain/agent/cloud';
import { isOutranked } from '../../domain/common/shared';
import { MAX_SECRET_BYTES } from '../../domain/sandbox/limits';
import { MIN_REDACTED_LENGTH } from '../../domain/secret/redaction';
import { PURPOSE_NAMES, type Secret } from '../../domain/secret/secret';
import { describeUse } from '../../domain/secret/uses';
import { cloudFlags, cloudInput } from '../cloud-flags';
import { type Holder, holderOf } from '../holder';
import { askSecretly, readText } from '../input';
import { type Columns, printPage } from '../listing';
import { printable } from '../output';
import { ago } from '../render';
import type { Program } from '../session';
import { addSecretLimitCommands, idsOf } from './secret-limits';

export function addSecretCommands(program: Program): void {
  const group = program.command('secret').alias('secrets').description('Store, list and remove secrets');
  defineSecretCommands(group, holderOf(program, 'workspace'));
}

export function addSharedSecretCommands(organisation: Command, program: Program): void {
  const group = organisation
    .command('secret')
    .alias('secrets')
    .description('Share secrets with its workspaces');
  defineSecretCommands(group, holderOf(program, 'organisation'));
}

/** A column that would say the same of every secret is left out. */
function columnsFor(all: Secret[], projects: ProjectChoice[], { isOrganisation }: Holder): Columns<Secret> {
  const origin = (secret: Secret): string =>
    secret.shared ? `shared${isOutranked(secret, all) ? ', outranked' : ''}` : 'workspace';
  return {
    NAME: ({ name }) => name,
    ...(!isOrganisation && all.some(({ shared }) => shared) && { FROM: origin }),
    UPDATED: ({ updatedAt }) => ago(updatedAt),
    'USED AS': ({ purpose, cloud }) =>
      cloud ? describeAccount(cloud) : purpose ? PURPOSE_NAMES[purpose] : '-',
    SANDBOXES: ({ allowInSandbox }) => (allowInSandbox ? 'allowed' : 'kept out'),
    ...(all.some(({ projectIds }) => projectIds) && {
      PROJECTS: (secret: Secret) => printable(describeProjects(secret, projects)),
    }),
    ...(all.some(({ gitHosts }) => gitHosts?.length) && {
      'GIT HOSTS': ({ gitHosts }: Secret) => (gitHosts ? gitHosts.join(', ') || 'none' : 'any'),
    }),
    'BASE URL': ({ baseUrl }) => baseUrl ?? '-',
  };
}

function defineSecretCommands(group: Command, holder: Holder): void {
  group
    .command('list', { isDefault: true })
    .description('List secrets by name (the default)')
    .action(async () => {
      const { secrets, out } = await holder.open();
      const page = await secrets.list();
      const projects = page.items.some(({ projectIds }) => projectIds) ? await secrets.projects() : [];
      const whenEmpty = `No secrets. \`${holder.command} secret set ANTHROPIC_API_KEY\` stores a model key.`;
      printPage(out, page, columnsFor(page.items, projects, holder), whenEmpty);
    });

  const set = group
    .command('set')
    .description('Store a secret, encrypted. The value is asked for, or read from stdin: never an argument')
    .argument('<name>', 'such as ANTHROPIC_API_KEY')
    .option('-f, --file <path>', 'read the value from a file')
    .option('--base-url <url>', "for a model key: where to send it, instead of the provider's own address")
    .option('--no-base-url', "go back to the provider's own address")
    .option('--project <projects...>', 'let only these projects use it');
  cloudFlags(set)
    // Commander's error for extra arguments could print the value.
    .allowExcessArguments()
    .action(async (name, { file, baseUrl, project, ...flags }, { args }) => {
      if (args.length > 1 || name.includes('=')) {
        throw new Error(
          'An argument shows in the process list and the shell history. Give only the name, and type or pipe the value.',
        );
      }
      const cloud = cloudInput(name, flags);
      const { secrets, out } = await holder.open();
      const projectIds = project && idsOf(project, await secrets.projects());
      const value =
        !file && process.stdin.isTTY
          ? await askSecretly(`Value of ${name}: `)
          : await readText(file ?? '-', MAX_SECRET_BYTES);
      const secret = await secrets.set({
        name,
        value,
        baseUrl: baseUrl === false ? null : baseUrl,
        projectIds,
        cloud,
      });
      if (!secret.shared && (await secrets.list()).items.some((each) => each.shared && each.name === name)) {
        out.warn(
          `This workspace now uses its own ${name}, in place of the one that the organisation shares.`,
        );
      }
      if (value.trim().length < MIN_REDACTED_LENGTH) {
        out.warn(`Values under ${MIN_REDACTED_LENGTH} characters are not redacted from logs.`);
      }
      const account = secret.cloud ? ` (${describeAccount(secret.cloud)})` : '';
      out.result(
        secret,
        () => `Stored ${secret.name}${account}${secret.baseUrl ? `, for use at ${secret.baseUrl}` : ''}.`,
      );
    });

  addSecretLimitCommands(group, holder);

  group
    .command('uses')
    .description('List the projects, profiles and workflows that use a secret')
    .argument('<name>')
    .action(async (name) => {
      const { secrets, out } = await holder.open();
      const uses = await secrets.uses(name);
      out.result(uses, () => uses.items.map(describeUse).join('\n') || `Nothing uses ${name}.`);
    });

  group
    .command('remove')
    .description('Remove a secret, and say what used it')
    .argument('<name>')
    .action(async (name) => {
      const { secrets, out } = await holder.open();
      const { items: uses } = await secrets.uses(name);
      await secrets.remove(name);
      out.result({ name, removed: true, uses }, () =>
        [`Removed ${name}.${uses.length > 0 ? ' It was used by:' : ''}`, ...uses.map(describeUse)].join(
          '\n  ',
        ),
      );
    });
}
