import { z } from 'zod';
import { invalid } from '../common/refusal';
import { isLoopback } from '../project/repo-url';
import { KB, line, MB } from '../common/text';
import { AttachmentName } from '../task/upload';

export const MAX_MESSAGE_BYTES = 25 * MB;
export const MAX_BODY_BYTES = 256 * KB;
/** Less than the time for which deliveries are kept, so that a repeated message is always recognised. */
export const MAX_AGE_DAYS = 14;

const ADDRESS = /^[^\s@<>,]+@[^\s@<>,]+$/;
const MAX_SENDERS = 200;

/** Also accepts the form that mail programs copy: Ada <ada@example.com>. */
const Address = line(320)
  .toLowerCase()
  .overwrite((text) => /<(.*)>$/.exec(text)?.[1] ?? text);

export const EmailSettings = z.strictObject({
  host: line(253)
    .toLowerCase()
    .regex(/^([\w.-]+|\[[\da-f:]+\])$/, 'must be a host name alone, like imap.example.com'),
  port: z.int().min(1).max(65_535).default(993),
  security: z
    .enum(['tls', 'starttls', 'none'])
    .nullable()
    .default(null)
    .describe('Default: starttls on port 143, and otherwise tls. none is for loopback only'),
  user: line(320),
  folder: line(500).default('INBOX'),
  address: Address.regex(ADDRESS, 'must be an e-mail address')
    .nullable()
    .default(null)
    .describe('Mail must name it in To or Cc. Default: the user'),
  senders: z
    .array(
      Address.overwrite((sender) => sender.replace(/^\*@/, '@')).regex(
        /^[^\s@<>,*]*@[^\s@<>,*]+$/,
        'must be an address, or @example.com for a whole domain',
      ),
    )
    .min(1, 'must name at least one sender')
    .max(MAX_SENDERS, `must name at most ${MAX_SENDERS} senders`)
    .describe('Who may start work: addresses, or @example.com'),
  replies: z.boolean().default(false).describe('Whether a reply starts work too, with whatever it quotes'),
});
export type EmailSettings = z.infer<typeof EmailSettings>;

export const MailboxTest = z
  .object({
    messages: z.int().describe('In the folder'),
    latest: z.array(
      z.object({
        summary: z.string(),
        reason: z.string().nullable().describe('Why it would be refused if it arrived now'),
      }),
    ),
  })
  .meta({ id: 'MailboxTest' });
export type MailboxTest = z.infer<typeof MailboxTest>;

export function checkEmailSettings(settings: EmailSettings): void {
  if (settings.security === 'none' && !isLoopback(settings.host)) {
    throw invalid('security', 'can be none only on loopback, since the password would travel unencrypted');
  }
  if (!ADDRESS.test(addressOf(settings))) {
    throw invalid('address', 'is required, since the user is not an e-mail address');
  }
}

export function securityOf({ security, port }: EmailSettings): NonNullable<EmailSettings['security']> {
  return security ?? (port === 143 ? 'starttls' : 'tls');
}

export function addressOf({ address, user }: EmailSettings): string {
  return address ?? user.toLowerCase();
}

export function describeEmail(settings: EmailSettings): string {
  return `When mail arrives for ${addressOf(settings)}`;
}

export function domainOf(address: string): string {
  return address.slice(address.lastIndexOf('@') + 1);
}

export function allowsSender({ senders }: EmailSettings, from: string): boolean {
  return senders.includes(from) || senders.includes(`@${domainOf(from)}`);
}

/** An address with a tag matches too: agent+shop@example.com. */
export function isAddressedTo(settings: EmailSettings, recipients: string[]): boolean {
  const address = addressOf(settings);
  return recipients.some((each) => each === address || each.replace(/\+[^@]*/, '') === address);
}

/** Takes headers as `name: value`. Work started by automatic mail could cause an endless loop. */
export function isAutomatic(headers: string[]): boolean {
  const signs = [
    /^auto-submitted\s*:(?!\s*no\b)/i,
    /^precedence\s*:\s*(auto_reply|bulk|junk)/i,
    /^x-(autoreply|autorespond|failed-recipients)\s*:/i,
    /^return-path\s*:\s*<\s*>/i,
    /^content-type\s*:\s*multipart\/report/i,
    /^from\s*:[^@]*\bmailer-daemon@/i,
  ];
  return headers.some((header) => signs.some((sign) => sign.test(header)));
}

/** A forwarded message often has In-Reply-To too, but counts as its sender's own request. */
export function isReply(subject: string, headerNames: string[]): boolean {
  if (/^\s*(fwd?|wg|tr|rv)\s*:/i.test(subject)) return false;
  return headerNames.includes('in-reply-to') || /^\s*re\s*:/i.test(subject);
}

/** A sender's file names may be missing, repeated, too long, or paths. */
export function attachmentNames(given: (string | undefined)[]): string[] {
  const names: string[] = [];
  for (const each of given) {
    const last = (each ?? '').replace(/^.*[/\\]/s, '').replace(/\p{C}/gu, '');
    const base = AttachmentName.safeParse(last.slice(-80).toWellFormed()).data ?? 'attachment';
    let name = base;
    for (let copy = 2; names.includes(name); copy++) name = base.replace(/(\.\w+)?$/, `-${copy}$1`);
    names.push(name);
  }
  return names;
}
