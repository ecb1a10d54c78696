// What each kind of channel needs: settings, which are shown, and credentials, which never are.
import { z } from 'zod';
import { WebUrl } from '../common/shapes';
import { destinationOf, LOOPBACK_HOSTS } from '../network/hosts';
import type { FieldError } from '../common/refusal';
import { line } from '../common/text';

export const ChannelKind = z.enum(['telegram', 'discord', 'slack_app', 'slack', 'email', 'webhook']);
export type ChannelKind = z.infer<typeof ChannelKind>;

export const KIND_NAMES: Record<ChannelKind, string> = {
  telegram: 'Telegram',
  discord: 'Discord',
  slack_app: 'Slack app',
  slack: 'Slack webhook',
  email: 'E-mail',
  webhook: 'Webhook',
};

/** The labels of the credentials that a person has to fetch from the service, by their fields. */
export const CREDENTIALS: Record<ChannelKind, Record<string, string>> = {
  telegram: { botToken: 'Bot token' },
  discord: { botToken: 'Bot token' },
  slack_app: { botToken: 'Bot token', appToken: 'App-level token' },
  slack: { url: 'Webhook URL' },
  email: { password: 'Password' },
  webhook: { url: 'URL' },
};

const TELEGRAM_API = 'https://api.telegram.org';

export const SmtpSecurity = z.enum(['starttls', 'tls', 'none']);

const matching = (pattern: RegExp, fault: string): z.ZodString => z.string().trim().regex(pattern, fault);

const PostUrl = WebUrl.refine((url) => !/^https?:\/\/[^/]*@/.test(url), 'must hold no user name or password');
const ApiUrl = PostUrl.refine((url) => !/[?#]/.test(url), 'must have no query or fragment').overwrite((url) =>
  url.replace(/\/+$/, ''),
);
// Most ids do not fit a JSON number, so none is taken as one.
const Snowflake = matching(/^\d{1,20}$/, 'must be a Discord id: digits only');
const MailAddress = z
  .string()
  .trim()
  .max(254)
  .pipe(z.email({ pattern: z.regexes.html5Email, error: 'must be an e-mail address, without a name' }));

export const KINDS = {
  telegram: z.object({
    settings: z.strictObject({
      chatId: matching(/^-?\d{1,20}(\/\d{1,10})?$/, "must be a chat's id, which the bot tells on /help")
        .optional()
        .describe('Where notifications go'),
      receive: z.enum(['polling', 'webhook']).default('polling'),
      apiUrl: ApiUrl.default(TELEGRAM_API),
    }),
    credentials: z.strictObject({
      botToken: matching(/^\d{1,20}:[\w-]{1,200}$/, 'must be as BotFather gave it, like 123456:ABC-DEF…'),
    }),
  }),
  discord: z.object({
    settings: z.strictObject({
      applicationId: Snowflake,
      publicKey: matching(/^[0-9a-f]{64}$/i, "must be the application's public key: 64 hex digits"),
      chatId: Snowflake.optional().describe('The text channel where notifications go'),
      apiUrl: ApiUrl.default('https://discord.com/api'),
    }),
    credentials: z.strictObject({
      botToken: matching(/^[\w.-]{1,200}$/, "must be the bot's token, from the application's page Bot"),
    }),
  }),
  slack_app: z.object({
    settings: z.strictObject({
      chatId: matching(
        /^[CDG][A-Z\d]{2,30}$/,
        "must be a Slack channel's id, like C0123ABCD, and not its name",
      )
        .optional()
        .describe('Where notifications go'),
      apiUrl: ApiUrl.default('https://slack.com/api'),
    }),
    credentials: z.strictObject({
      botToken: matching(/^xoxb-[\w-]{1,250}$/, 'must be the Bot User OAuth Token, which begins with xoxb-'),
      appToken: matching(/^xapp-[\w-]{1,250}$/, 'must be an app-level token, which begins with xapp-'),
    }),
  }),
  slack: z.object({
    settings: z.strictObject({}),
    credentials: z.strictObject({ url: PostUrl.describe('Of an incoming webhook') }),
  }),
  email: z.object({
    settings: z.strictObject({
      host: matching(/^[\w.:-]{1,253}$/, 'must be a host name, with no scheme or port').refine(
        (host) => !host.includes(':') || destinationOf(`http://[${host}]`),
        'must be a host name, with no scheme or port',
      ),
      port: z.int().min(1).max(65_535).optional().describe('Default: 587, 465 for tls, 25 for none'),
      security: SmtpSecurity.default('starttls'),
      username: line(254).optional(),
      from: MailAddress,
      to: z.array(MailAddress).min(1, 'must name someone').max(50),
    }),
    credentials: z.strictObject({ password: line(1000).optional() }),
  }),
  webhook: z.object({
    settings: z.strictObject({}),
    credentials: z.strictObject({
      url: PostUrl,
      signingSecret: matching(
        /^whsec_([A-Za-z0-9+/]{4}){8,22}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/,
        'must be whsec_ and 24 to 64 bytes in base64',
      ),
    }),
  }),
} satisfies Record<ChannelKind, z.ZodObject>;

/** All that it takes to reach a channel of one kind, or of any. */
export type Connection<Kind extends ChannelKind = ChannelKind> = {
  [Each in Kind]: { kind: Each } & z.infer<(typeof KINDS)[Each]>;
}[Kind];

/** Settings that are each valid, and wrong together. */
export function clashIn(
  { kind, settings, credentials }: Connection,
  publicUrl: string,
): FieldError | undefined {
  if (kind === 'telegram' && settings.receive === 'webhook') {
    const isUnreachable = settings.apiUrl === TELEGRAM_API && !publicUrl.startsWith('https:');
    if (isUnreachable) {
      return {
        field: 'settings.receive',
        message: 'can be webhook only if RUNTREE_PUBLIC_URL is an https address',
      };
    }
  }
  if (kind !== 'email' || !settings.username) return undefined;
  if (!credentials.password) return { field: 'credentials.password', message: 'is required with a username' };
  return settings.security === 'none' && !LOOPBACK_HOSTS.includes(settings.host)
    ? {
        field: 'settings.security',
        message: 'must be starttls or tls, or the password would travel unencrypted',
      }
    : undefined;
}

export function isChat(kind: ChannelKind): boolean {
  return kind === 'telegram' || kind === 'discord' || kind === 'slack_app';
}

/** The settings that decide which server gets a channel's credentials, and whose requests are trusted. */
export function trustedSettings({
  apiUrl,
  publicKey,
  host,
  port,
  security,
}: Record<string, unknown>): string {
  return JSON.stringify({ apiUrl, publicKey, host, port, security });
}

export function newSigningSecret(): string {
  return `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))))}`;
}
