import { type Command, Option } from '@commander-js/extra-typings';
import type { RuntreeClient } from '../client';
import type { Channel, ChannelChanges } from '../domain/channel/channel';
import { type ChannelKind, CREDENTIALS, KINDS, SmtpSecurity } from '../domain/channel/kinds';
import { ChannelEvent } from '../domain/channel/notification';
import { KB } from '../domain/common/text';
import { localZone } from '../domain/common/wall-clock';
import type { WithFlags } from './flags';
import { askSecretly, readText } from './input';
import { findProject } from './lookup';

/** The setting that each flag stands for. */
const SETTINGS = {
  chat: 'chatId',
  receive: 'receive',
  application: 'applicationId',
  publicKey: 'publicKey',
  apiUrl: 'apiUrl',
  host: 'host',
  port: 'port',
  security: 'security',
  username: 'username',
  from: 'from',
  to: 'to',
} as const;

type DigestFlags = Partial<Record<'digest' | 'timezone' | 'quietFrom', string>>;
type ChannelFlags = DigestFlags & Partial<Record<keyof typeof SETTINGS | 'events' | 'projects', string>>;

export function channelFlags<Args extends unknown[]>(
  command: Command<Args>,
): WithFlags<Args, object, ChannelFlags> {
  return (
    command
      .option('--events <list>', `what it is told of: ${ChannelEvent.options.join(', ')} (default: all)`)
      .option('--projects <list>', "only these projects' runs; '' is all")
      .option(
        '--digest <time>',
        "send Today at this time, such as 07:30, in place of single messages; '' ends it",
      )
      .option('--timezone <zone>', "the digest's, such as Europe/Berlin (default: this machine's)")
      .option(
        '--quiet-from <time>',
        "hold single messages for the digest only from this time on; '' is all day",
      )
      .option('--chat <id>', 'a chat: where notifications go; the bot tells it in its help')
      .addOption(
        new Option('--receive <how>', 'Telegram: how commands arrive').choices(['polling', 'webhook']),
      )
      .option('--application <id>', "Discord: the application's id")
      .option('--public-key <hex>', "Discord: the application's public key")
      .option('--api-url <url>', "a chat: instead of the service's own address")
      .option('--host <name>', 'e-mail: the SMTP server')
      .option('--port <number>', 'e-mail: its port')
      .addOption(new Option('--security <how>', 'e-mail: starttls by default').choices(SmtpSecurity.options))
      .option('--username <name>', 'e-mail: to sign in with')
      .option('--from <address>', 'e-mail: the sender')
      .option('--to <list>', 'e-mail: the recipients')
      // Commander's error for extra arguments could print a credential.
      .allowExcessArguments()
  );
}

export function refuseCredentialArgument(excess: string[]): void {
  if (excess.length === 0) return;
  throw new Error(
    'There are too many arguments. A credential would show in the process list and the shell history: type or pipe it.',
  );
}

/** An empty value clears a setting. The API checks the rest. */
export async function channelChanges(
  client: RuntreeClient,
  { kind, digest: digestBefore }: Pick<Channel, 'kind' | 'digest'>,
  { events, projects, digest, timezone, quietFrom, ...flags }: ChannelFlags,
): Promise<ChannelChanges> {
  const settings = Object.entries(flags).map(([flag, text]): [string, unknown] => {
    const field = SETTINGS[flag as keyof typeof SETTINGS];
    if (!(field in KINDS[kind].shape.settings.shape)) {
      throw new Error(
        `--${flag.replace(/[A-Z]/, '-$&').toLowerCase()} is not for a channel of the kind ${kind}.`,
      );
    }
    if (!text) return [field, null];
    return [field, field === 'to' ? listOf(text) : field === 'port' ? Number(text) || text : text];
  });
  const found = await Promise.all(listOf(projects ?? '').map((name) => findProject(client, name)));
  return {
    settings: Object.fromEntries(settings),
    events: events === undefined ? undefined : (listOf(events) as ChannelEvent[]),
    projectIds: projects === undefined ? undefined : found.map(({ id }) => id),
    digest: changedDigest(digestBefore, { digest, timezone, quietFrom }),
  };
}

function changedDigest(before: Channel['digest'], flags: DigestFlags): ChannelChanges['digest'] {
  if ((flags.digest ?? flags.timezone ?? flags.quietFrom) === undefined) return undefined;
  const { digest: time = before?.time, timezone = before?.timezone, quietFrom = before?.quietFrom } = flags;
  if (time === undefined) {
    throw new Error('The channel has no digest. Give its time too, as in --digest 07:30.');
  }
  if (time === '') return null;
  return {
    time,
    timezone: timezone ?? localZone(),
    quietFrom: quietFrom === '' ? null : (quietFrom ?? null),
  };
}

export async function readCredentials(kind: ChannelKind): Promise<Record<string, string | undefined>> {
  const credentials: Record<string, string> = {};
  const piped = process.stdin.isTTY ? undefined : await readText('-', 4 * KB);
  if (piped !== undefined && kind === 'slack_app') return slackTokensIn(piped);
  for (const [field, label] of Object.entries(CREDENTIALS[kind])) {
    credentials[field] = piped ?? (await askSecretly(`${label}: `));
  }
  return credentials;
}

/** In either order. An edit may bring only one. */
function slackTokensIn(text: string): Record<string, string | undefined> {
  const tokens = text.match(/\S+/g) ?? [];
  const [appToken, ...moreOfApp] = tokens.filter((token) => token.startsWith('xapp-'));
  const [botToken, ...more] = tokens.filter((token) => !token.startsWith('xapp-'));
  if (tokens.length === 0 || moreOfApp.length + more.length > 0) {
    throw new Error('Standard input must hold the bot token and the app-level token, and nothing else.');
  }
  return { botToken, appToken };
}

function listOf(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}
