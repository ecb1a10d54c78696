import { MAX_SECRET_BYTES } from '../../domain/sandbox/limits';
import { MIN_REDACTED_LENGTH } from '../../domain/secret/redaction';
import { PURPOSE_NAMES, type Secret } from '../../domain/secret/secret';
import { describeUse } from '../../domain/secret/uses';
import { askSecretly, readText } from '../input';
import { type Columns, printPage } from '../listing';
import { ago } from '../render';
import { openSession, type Program } from '../session';

const COLUMNS: Columns<Secret> = {
  NAME: ({ name }) => name,
  UPDATED: ({ updatedAt }) => ago(updatedAt),
  'USED AS': ({ purpose }) => (purpose ? PURPOSE_NAMES[purpose] : '-'),
  SANDBOXES: ({ allowInSandbox }) => (allowInSandbox ? 'allowed' : 'kept out'),
  'BASE URL': ({ baseUrl }) => baseUrl ?? '-',
};

export function addSecretCommands(program: Program): void {
  const secrets = program.command('secret').alias('secrets').description('Store, list and remove secrets');

  secrets
    .command('list', { isDefault: true })
    .description('List secrets by name (the default)')
    .action(async () => {
      const { client, out } = openSession(program);
      const page = await client.secrets();
      printPage(out, page, COLUMNS, 'No secrets. `runtree secret set ANTHROPIC_API_KEY` stores a model key.');
    });

  secrets
    .command('set')
    .description('Store a secret, encrypted. The value is asked for, or read from stdin: never an argument')
    .argument('<name>', 'such as ANTHROPIC_API_KEY')
    .option('-f, --file <path>', 'read the value from a file')
    .option('--base-url <url>', "for a model key: where to send it, instead of the provider's own address")
    .option('--no-base-url', "go back to the provider's own address")
    // Commander's error for extra arguments could print the value.
    .allowExcessArguments()
    .action(async (name, { file, baseUrl }, { args }) => {
      if (args.length > 1 || name.includes('=')) {
        throw new Error(
          'An argument shows in the process list and the shell history. Give only the name, and type or pipe the value.',
        );
      }
      const { client, out } = openSession(program);
      const value =
        !file && process.stdin.isTTY
          ? await askSecretly(`Value of ${name}: `)
          : await readText(file ?? '-', MAX_SECRET_BYTES);
      const secret = await client.setSecret({ name, value, baseUrl: baseUrl === false ? null : baseUrl });
      if (value.trim().length < MIN_REDACTED_LENGTH) {
        out.warn(`Values under ${MIN_REDACTED_LENGTH} characters are not redacted from logs.`);
      }
      out.result(
        secret,
        () => `Stored ${secret.name}${secret.baseUrl ? `, for use at ${secret.baseUrl}` : ''}.`,
      );
    });

  const setAllowed = async (name: string, allowInSandbox: boolean, report: string): Promise<void> => {
    const { client, out } = openSession(program);
    out.result(await client.editSecret(name, { allowInSandbox }), () => report);
  };

  secrets
    .command('allow')
    .description('Let a model key or a git credential enter sandboxes')
    .argument('<name>')
    .action((name) =>
      setAllowed(name, true, `${name} may enter sandboxes, where any member or agent can read it.`),
    );

  secrets
    .command('deny')
    .description('Keep a secret out of sandboxes')
    .argument('<name>')
    .action((name) => setAllowed(name, false, `${name} is kept out of sandboxes that start from now on.`));

  secrets
    .command('uses')
    .description('List the projects, profiles and workflows that use a secret')
    .argument('<name>')
    .action(async (name) => {
      const { client, out } = openSession(program);
      const uses = await client.call('GET /secrets/:name/uses', name);
      out.result(uses, () => uses.items.map(describeUse).join('\n') || `Nothing uses ${name}.`);
    });

  secrets
    .command('remove')
    .description('Remove a secret, and say what used it')
    .argument('<name>')
    .action(async (name) => {
      const { client, out } = openSession(program);
      const { items: uses } = await client.call('GET /secrets/:name/uses', name);
      await client.removeSecret(name);
      out.result({ name, removed: true, uses }, () =>
        [`Removed ${name}.${uses.length > 0 ? ' It was used by:' : ''}`, ...uses.map(describeUse)].join(
          '\n  ',
        ),
      );
    });
}
