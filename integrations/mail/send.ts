import { isIP } from 'node:net';
import { cut, footerOf, type Message, plain, quoteOf, summaryOf } from '../../domain/channel/message';
import { KB, paragraphs } from '../../domain/common/text';
import { type Endpoint, publicAddress, SEND_TIMEOUT_MS, SendError } from '../chat/network';

const PORTS = { starttls: 587, tls: 465, none: 25 };
const MAX_QUOTE_LENGTH = 64 * KB;
const NO_REPLIES = 'A reply to this mail does not reach the agent. Answer at the link below.';

/** `remaining` lists, with commas, the recipients whom an earlier attempt did not reach. */
export async function sendMail(
  endpoint: Endpoint<'email'>,
  id: string,
  message: Message,
  remaining: string | null,
): Promise<void> {
  const { host, port, security, username, from, to } = endpoint.settings;
  const { createTransport } = await import('nodemailer');
  const transport = createTransport({
    host: endpoint.mayReachPrivate ? host : await publicAddress(host),
    port: port ?? PORTS[security],
    servername: isIP(host) ? undefined : host,
    secure: security === 'tls',
    requireTLS: security === 'starttls',
    ignoreTLS: security === 'none',
    auth: username ? { user: username, pass: endpoint.credentials.password } : undefined,
    dnsTimeout: SEND_TIMEOUT_MS,
    connectionTimeout: SEND_TIMEOUT_MS,
    greetingTimeout: SEND_TIMEOUT_MS,
    socketTimeout: SEND_TIMEOUT_MS,
  });

  const { rejected, rejectedErrors = [] } = await transport.sendMail({
    from: { name: 'Runtree', address: from },
    to,
    envelope: { from, to: remaining?.split(',') ?? to },
    // A mail reader would decode an encoded word that someone had typed into a title.
    subject: summaryOf(message).replaceAll('=?', '= ?'),
    text: mailText(message),
    messageId: `<${id}@${from.replace(/.*@/, '')}>`,
    // So that no out-of-office answers it, and no mail trigger starts a run from it.
    headers: { 'Auto-Submitted': 'auto-generated' },
  });
  if (rejected.length > 0) {
    const deferred = rejectedErrors
      .filter(({ responseCode = 0 }) => responseCode < 500)
      .map(({ recipient }) => recipient);
    throw new SendError(
      `The mail went to all but ${rejected.join(', ')}, whom the server refused`,
      deferred.length > 0 ? { retryTo: deferred.join(',') } : { isPermanent: true },
    );
  }
}

/** A question's lines are marked as quoted, so that none can pass for the link at which its reader signs in. */
export function mailText(message: Message): string {
  const { headline, approval, question } = message;
  const quote = cut(quoteOf(message), MAX_QUOTE_LENGTH);
  if (question) return paragraphs(headline, quote.replace(/^/gm, '> '), NO_REPLIES, footerOf(message));
  const choices = approval && `Choices: ${plain(approval.choices.join(', '))}`;
  return paragraphs(headline, quote, choices, footerOf(message));
}
