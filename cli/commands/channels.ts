import { Argument } from '@commander-js/extra-typings';
import { type ChatAccount, LINK_CODE_MINUTES } from '../../domain/channel/account';
import { type Channel, describeDestination } from '../../domain/channel/channel';
import { commandFor } from '../../domain/channel/commands';
import { describeDigest } from '../../domain/channel/digest';
import { ChannelKind, isChat, KIND_NAMES, newSigningSecret } from '../../domain/channel/kinds';
import type { Notification } from '../../domain/channel/notification';
import { APP_NAME, TOKEN_SOURCES } from '../../domain/channel/slack-app';
import { shellWord } from '../../domain/common/text';
import { channelChanges, channelFlags, readCredentials, refuseCredentialArgument } from '../channel-flags';
import { addListCommand, type Columns, cursorOption, limitOption, printPage } from '../listing';
import { findChannel } from '../lookup';
import { printable, type Paint } from '../output';
import { ago, details, shortId } from '../render';
import { openSession, type Program } from '../session';

const HELP = `
A channel's credential is asked for, or read from stdin: a bot's token, a webhook's URL or the SMTP password.
A Slack app has two tokens. \`runtree channels slack-manifest\` says how to get them.

Examples:
  runtree channels add telegram team --chat -1001234567890
  runtree channels add discord team --application 1234 --public-key 8f3a… --chat 5678
  runtree channels add slack_app team --chat C0123ABCD
  runtree channels add slack alerts --events run_failed,budget_reached
  runtree channels add email lead --host smtp.example.com --username bot --from bot@example.com --to lead@example.com
  runtree channels add webhook pager
  runtree channels edit team --digest 07:30 --quiet-from 19:00
  runtree channels test team`;

const COLUMNS: Columns<Channel> = {
  NAME: ({ name }) => name,
  KIND: ({ kind }) => kind,
  TO: describeDestination,
  STATE: stateOf,
};

const LOG_COLUMNS: Columns<Notification> = {
  WHEN: ({ createdAt }) => ago(createdAt),
  EVENT: ({ event }) => event,
  RUN: ({ runId }) => (runId ? shortId({ id: runId }) : '-'),
  STATUS: ({ status }) => status,
  TRIES: ({ attempts }) => String(attempts),
  ERROR: ({ error }) => printable(error ?? '-'),
};

export function addChannelCommands(program: Program): void {
  const channels = program
    .command('channels')
    .description('Get notified, and give commands, in chat, by e-mail or by webhook')
    .addHelpText('after', HELP);

  addListCommand(program, channels, {
    noun: 'channels',
    read: (client, paging) => client.channels(paging),
    columns: COLUMNS,
    whenEmpty: 'No channels. `runtree channels add` makes one.',
  });

  channels
    .command('show')
    .description("Print a channel's settings")
    .argument('<channel>')
    .action(async (name) => {
      const { client, out } = openSession(program);
      const channel = await findChannel(client, name);
      out.result(channel, (paint) => describe(channel, paint));
    });

  channels
    .command('slack-manifest')
    .description('Print the link that creates the Slack app; with --json, its manifest too')
    .action(async () => {
      const { client, out } = openSession(program);
      const found = await client.slackManifest();
      out.result(found, () => describeSlackSetup(found.createUrl));
    });

  channelFlags(
    channels
      .command('add')
      .addArgument(new Argument('<kind>').choices(ChannelKind.options))
      .argument('<name>'),
  )
    .description('Add a channel')
    .action(async (kind, name, flags, { args }) => {
      refuseCredentialArgument(args.slice(2));
      const { client, out } = openSession(program);
      const changes = await channelChanges(client, { kind, digest: null }, flags);
      const signingSecret = kind === 'webhook' ? newSigningSecret() : undefined;
      const credential = kind !== 'email' || flags.username ? await readCredentials(kind) : {};
      const channel = await client.createChannel({
        ...changes,
        kind,
        name,
        credentials: { ...credential, signingSecret },
      });
      out.result({ ...channel, signingSecret }, () =>
        [`Added ${name}. ${describeNextStep(channel)}`, ...nextSteps(channel, signingSecret)].join('\n'),
      );
    });

  channelFlags(channels.command('edit').argument('<channel>'))
    .description('Change a channel')
    .option('--name <name>')
    .option('--credential', 'ask for its token, URL or password anew')
    .option('--new-signing-secret', 'for a webhook: replace its signing secret, and print the new one')
    .option('--enable')
    .option('--disable', 'send nothing and take no commands')
    .action(async (nameOrId, options, { args }) => {
      const { name, credential, newSigningSecret: rotates, enable, disable, ...flags } = options;
      refuseCredentialArgument(args.slice(1));
      const { client, out } = openSession(program);
      const { id, kind, digest } = await findChannel(client, nameOrId);
      const signingSecret = rotates && newSigningSecret();
      const channel = await client.editChannel(id, {
        ...(await channelChanges(client, { kind, digest }, flags)),
        name,
        enabled: disable ? false : enable,
        credentials: { ...(credential && (await readCredentials(kind))), signingSecret },
      });
      out.result({ ...channel, signingSecret }, () =>
        [`Saved ${channel.name}.`, ...nextSteps(channel, signingSecret)].join('\n'),
      );
    });

  channels
    .command('remove')
    .description('Remove a channel, with its linked accounts and what it has yet to send')
    .argument('<channel>')
    .action(async (nameOrId) => {
      const { client, out } = openSession(program);
      const { id, name } = await findChannel(client, nameOrId);
      await client.removeChannel(id);
      out.result({ id, name, removed: true }, () => `Removed the channel ${name}.`);
    });

  channels
    .command('test')
    .description('Send a test message now')
    .argument('<channel>')
    .action(async (nameOrId) => {
      const { client, out } = openSession(program);
      const { id, name } = await findChannel(client, nameOrId);
      const test = await client.testChannel(id);
      if (test.error) throw new Error(test.error);
      out.result(test, () => `Sent a test to ${name}.`);
    });

  channels
    .command('log')
    .description('List what a channel has sent lately, or has yet to')
    .argument('<channel>')
    .addOption(limitOption())
    .addOption(cursorOption())
    .action(async (name, paging) => {
      const { client, out } = openSession(program);
      const { id } = await findChannel(client, name);
      printPage(out, await client.notifications(id, paging), LOG_COLUMNS, 'Nothing has been sent lately.');
    });

  channels
    .command('link')
    .description('Get a code that links your Slack, Telegram or Discord account to you')
    .argument('<channel>')
    .action(async (name) => {
      const { client, out } = openSession(program);
      const { id, kind } = await findChannel(client, name);
      const link = await client.createLinkCode(id);
      out.result(
        link,
        () =>
          `Send this to the bot within ${LINK_CODE_MINUTES} minutes, and show it to nobody:\n  ${commandFor(kind, 'link')} ${link.code}`,
      );
    });

  channels
    .command('accounts')
    .description("List your linked chat accounts; an admin sees everyone's")
    .action(async () => {
      const { client, out } = openSession(program);
      const columns: Columns<ChatAccount> = {
        ID: shortId,
        CHANNEL: ({ channelName }) => channelName,
        ACCOUNT: ({ chatName }) => printable(chatName),
        USER: ({ userName }) => userName,
        LINKED: ({ createdAt }) => ago(createdAt),
      };
      const page = await client.chatAccounts();
      printPage(out, page, columns, 'No linked accounts. `runtree channels link` begins one.');
    });

  channels
    .command('unlink')
    .description('Unlink a chat account')
    .argument('<account>', 'its id, as `accounts` lists it')
    .action(async (idPrefix) => {
      const { client, out } = openSession(program);
      const [account, other] = (await client.chatAccounts()).items.filter(({ id }) =>
        id.startsWith(idPrefix),
      );
      if (!account || other) {
        throw new Error(`"${idPrefix}" does not name one account. \`runtree channels accounts\` lists them.`);
      }
      await client.unlinkChatAccount(account.id);
      out.result({ id: account.id, removed: true }, () => `Unlinked ${printable(account.chatName)}.`);
    });
}

function stateOf({ enabled, lastError, lastSentAt, pending }: Channel, paint: Paint): string {
  if (!enabled) return paint.dim('disabled');
  const waiting = pending > 0 ? `, ${pending} waiting` : '';
  if (lastError) return paint.red(`failing${waiting}: ${printable(lastError)}`);
  return lastSentAt ? `last sent ${ago(lastSentAt)}` : 'nothing sent yet';
}

function describe(channel: Channel, paint: Paint): string {
  const { id, name, kind, events, projectIds, digest, settings, hookUrl } = channel;
  return details(paint, {
    Name: name,
    Id: id,
    Kind: KIND_NAMES[kind],
    State: stateOf(channel, paint),
    Events: events.join(', ') || 'none',
    Projects: projectIds.join(', ') || 'all',
    Digest: digest && describeDigest(digest),
    Hook: hookUrl,
    ...Object.fromEntries(Object.entries(settings).map(([field, value]) => [field, String(value)])),
  });
}

function describeNextStep({ name, kind, settings }: Channel): string {
  const command = (verb: string): string => `runtree channels ${verb} ${shellWord(name)}`;
  const test = `Try it with \`${command('test')}\`.`;
  if (!isChat(kind)) return test;
  return [
    `Link your account with \`${command('link')}\`.`,
    kind === 'slack_app' && `In each Slack channel where you want it, type /invite @${APP_NAME}.`,
    settings.chatId
      ? test
      : `For notifications, send ${commandFor(kind, 'help')} to the bot, and give the id that it tells to \`${command('edit')} --chat <id>\`.`,
  ]
    .filter(Boolean)
    .join('\n');
}

function describeSlackSetup(createUrl: string): string {
  return [
    `1. Create the app with this link, and install it in your Slack workspace:\n\n${createUrl}\n`,
    `2. Copy its bot token. ${TOKEN_SOURCES.botToken}`,
    `3. Copy an app-level token. ${TOKEN_SOURCES.appToken}`,
    '4. Run `runtree channels add slack_app <name>`, and paste both.',
  ].join('\n');
}

function nextSteps({ kind, hookUrl, digest }: Channel, signingSecret?: string): string[] {
  return [
    digest && `It gets a digest ${describeDigest(digest)}.`,
    signingSecret && `Its signing secret is shown only now: ${signingSecret}`,
    kind === 'discord' && `The application's Interactions Endpoint URL must be ${hookUrl ?? ''}`,
  ].flatMap((line) => line || []);
}
