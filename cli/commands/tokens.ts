import { Option } from '@commander-js/extra-typings';
import { allPages, type RuntreeClient } from '../../client';
import { Role } from '../../domain/common/shapes';
import { DEFAULT_TOKEN_DAYS, isExpired, type Token } from '../../domain/people/people';
import { addListCommand, type Columns } from '../listing';
import { printable } from '../output';
import { ago, shortId } from '../render';
import { openSession, type Program } from '../session';

const COLUMNS: Columns<Token> = {
  ID: shortId,
  NAME: ({ name }) => printable(name),
  OWNER: ({ owner }) => owner,
  ROLE: ({ role }) => role,
  USED: ({ lastUsedAt }) => (lastUsedAt ? ago(lastUsedAt) : 'never'),
  EXPIRES: (token, paint) =>
    isExpired(token) ? paint.red('expired') : (token.expiresAt?.slice(0, 10) ?? 'never'),
};

export function addTokenCommands(program: Program): void {
  const tokens = program.command('token').alias('tokens').description('Create, list and revoke API tokens');

  addListCommand(program, tokens, {
    noun: "your tokens, or as an admin everyone's",
    read: (client, paging) => client.tokens(paging),
    columns: COLUMNS,
    whenEmpty: 'No tokens. `runtree token create ci` makes one.',
  });

  tokens
    .command('create')
    .description('Print a new token for this workspace. It is shown only now')
    .argument('<name>', 'what it is for')
    .addOption(new Option('--role <role>', 'the most that it may do (default: member)').choices(Role.options))
    .option('--days <count>', 'how long it lasts, at most 730', Number, DEFAULT_TOKEN_DAYS)
    .action(async (name, { role, days }) => {
      if (!Number.isInteger(days)) throw new Error('--days must be a whole number.');
      const { client, out } = openSession(program);
      const made = await client.createToken({ name, role, expiresInDays: days });
      // Not on stdout, so that `$(runtree token create ci)` is the token.
      out.warn(
        `It acts as ${made.owner} (${made.role}) until ${made.expiresAt?.slice(0, 10) ?? ''}. Copy it now:`,
      );
      out.result(made, () => made.token);
    });

  tokens
    .command('revoke')
    .description('Revoke a token')
    .argument('<name or id>')
    .action(async (wanted) => {
      const { client, out } = openSession(program);
      const { id, name, owner } = await findToken(client, wanted);
      await client.revokeToken(id);
      out.result({ id, removed: true }, () => `Revoked ${owner}'s token ${printable(name)}.`);
    });
}

async function findToken(client: RuntreeClient, wanted: string): Promise<Token> {
  const all: Token[] = [];
  for await (const token of allPages((cursor) => client.tokens({ cursor, limit: 200 }))) all.push(token);
  const named = all.filter(({ name }) => name === wanted);
  // A short name that was mistyped must not be taken for the start of an id.
  const [token, other] =
    named.length > 0 || wanted.length < 4
      ? named
      : all.filter(({ id }) => id.startsWith(wanted.toLowerCase()));
  if (token && !other) return token;
  throw new Error(
    `${token ? 'More than one' : 'No'} token matches "${wanted}". \`runtree tokens\` lists their ids.`,
  );
}
