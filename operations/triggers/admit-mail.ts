import { MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS } from '../../domain/sandbox/limits';
import { formatBytes, messageOf, shorten } from '../../domain/common/text';
import type { NewDelivery } from '../../domain/trigger/delivery';
import {
  addressOf,
  allowsSender,
  type EmailSettings,
  isAddressedTo,
  isAutomatic,
  isReply,
  MAX_AGE_DAYS,
  MAX_BODY_BYTES,
  MAX_MESSAGE_BYTES,
} from '../../domain/trigger/email';
import { DAY_MS } from '../../domain/common/duration';
import {
  type Content,
  fingerprint,
  type Heading,
  readContent,
  readHeading,
  splitMessage,
} from '../../integrations/mail/message';
import { DnsOutage, signedHeaders, txtResolver } from '../../integrations/mail/signature';
import type { Services } from '../services';

/** A signature covers the last of a repeated header, and a reader may see the first. */
const ONCE_ONLY = ['from', 'to', 'cc', 'subject', 'date', 'content-type', 'content-transfer-encoding'];
const MAX_SIGNATURES = 10;
const CLOCK_SLACK_MS = 10 * 60_000;

export interface RefusedMail {
  summary: string;
  reason: string;
}

/** Decides whether a message may start work. `since` is when the mailbox was first read. Throws only a DnsOutage. */
export async function admitMail(
  services: Services,
  settings: EmailSettings,
  source: Buffer,
  since: number,
): Promise<NewDelivery | RefusedMail> {
  let summary = 'A message';
  try {
    const parts = splitMessage(source);
    if (!parts) return { summary, reason: 'Its headers are too long.' };
    const claimed = await readHeading(parts.head);
    summary = `${shorten(claimed.from.join(', '), 80) || 'Nobody'}: ${claimed.subject || '(no subject)'}`;

    const signed =
      faultOfClaims(settings, claimed, source, since) ??
      (await readSignedHeading(services, settings, claimed, source));
    if (typeof signed === 'string') return { summary, reason: signed };
    const content = await readContent(source);
    const reason = faultOfContent(content);
    if (reason) return { summary, reason };

    const { from, recipients, subject, date, messageId } = signed;
    const { body, files } = content;
    const attachments = files.map(({ name }) => name);
    const payload = {
      from: from[0],
      to: recipients,
      subject,
      body,
      date: date?.toISOString(),
      messageId,
      attachments,
    };
    return { key: fingerprint(signed, parts.body), summary, payload, files };
  } catch (error) {
    if (error instanceof DnsOutage) throw error;
    return { summary, reason: `It cannot be read: ${messageOf(error)}` };
  }
}

/** The reasons to refuse that need no check of the signature. */
function faultOfClaims(
  settings: EmailSettings,
  { from: [from, ...others], date, subject, headers }: Heading,
  source: Buffer,
  since: number,
): string | undefined {
  const names = headers.map(({ key }) => key);
  const count = (name: string): number => names.filter((each) => each === name).length;
  const repeated = ONCE_ONLY.find((name) => count(name) > 1);
  if (repeated) return `It has more than one ${repeated} header.`;
  if (isAutomatic(headers.map(({ line }) => line))) return 'It is an automatic reply, a bounce or bulk mail.';
  if (!from || others.length > 0) return 'It does not name exactly one sender.';
  if (!allowsSender(settings, from)) return 'Its sender is not one of those allowed.';
  // A reply quotes its original, which would let a stranger's words reach the agent.
  if (!settings.replies && isReply(subject, names)) return 'It is a reply, and this trigger takes none.';
  if (source.length > MAX_MESSAGE_BYTES) return `It is larger than ${formatBytes(MAX_MESSAGE_BYTES)}.`;
  if (count('dkim-signature') > MAX_SIGNATURES) return `It has more than ${MAX_SIGNATURES} signatures.`;

  if (!date) return 'It has no date.';
  const age = Date.now() - date.getTime();
  if (age > MAX_AGE_DAYS * DAY_MS || age < -DAY_MS) {
    return `Its date is not within the last ${MAX_AGE_DAYS} days.`;
  }
  return date.getTime() < since - CLOCK_SLACK_MS
    ? 'It was written before this trigger read the mailbox.'
    : undefined;
}

/** Returns the headers that the sender's domain has signed, or the reason to refuse the message. */
async function readSignedHeading(
  { settings: { dnsServers } }: Services,
  settings: EmailSettings,
  claimed: Heading,
  source: Buffer,
): Promise<Heading | string> {
  const needed = ['from', 'date', ...(claimed.subject ? ['subject'] : [])];
  const lines = await signedHeaders(source, claimed.from.join(), needed, txtResolver(dnsServers));
  if ('unproven' in lines) return lines.unproven;

  const signed = await readHeading(`${lines.join('\r\n')}\r\n`);
  if (signed.from.join() !== claimed.from.join() || signed.date?.getTime() !== claimed.date?.getTime()) {
    return 'Its headers are not those that were signed.';
  }
  // Without this check, anyone could resend a message that an allowed sender once wrote to them.
  return isAddressedTo(settings, signed.recipients)
    ? signed
    : `No signed To or Cc header names ${addressOf(settings)}.`;
}

function faultOfContent({ body, files }: Content): string | undefined {
  if (Buffer.byteLength(body) > MAX_BODY_BYTES) {
    return `Its text is longer than ${formatBytes(MAX_BODY_BYTES)}.`;
  }
  if (files.length > MAX_ATTACHMENTS) return `It has more than ${MAX_ATTACHMENTS} attachments.`;
  const large = files.find(({ content }) => content.length > MAX_ATTACHMENT_BYTES);
  return large && `Its attachment ${large.name} is larger than ${formatBytes(MAX_ATTACHMENT_BYTES)}.`;
}
