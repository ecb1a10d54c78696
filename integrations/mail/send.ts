import { isIP } from 'node:net';
import { createTransport } from 'nodemailer';
import { cut, footerOf, type Message, plain, quoteOf, summaryOf } from '../../domain/channel/message';
import { KB } from '../../domain/common/text';
import { type Endpoint, publicAddress, SEND_TIMEOUT_MS, SendError } from '../chat/network';

const PORTS = { starttls: 587, tls: 465, none: 25 };
const MAX_QUOTE_LENGTH = 64 * KB;

/** `remaining` lists, with commas, the recipients whom an earlier attempt did not reach. */
export async function sendMail(
  endpoint: Endpoint<'email'>,
  id: string,
  message: Message,
  remaining: string | null,
): Promise<void> {
  const { host, port, security, username, from, to } = endpoint.settings;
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
  const choices = message.approval && `Choices: ${plain(message.approval.choices.join(', '))}`;

  const { rejected, rejectedErrors = [] } = await transport.sendMail({
    from: { name: 'Runtree', address: from },
    to,
    envelope: { from, to: remaining?.split(',') ?? to },
    // A mail reader would decode an encoded word that someone had typed into a title.
    subject: summaryOf(message).replaceAll('=?', '= ?'),
    text: [message.headline, cut(quoteOf(message), MAX_QUOTE_LENGTH), choices, footerOf(message)]
      .filter(Boolean)
      .join('\n\n'),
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
