import { isIP } from 'node:net';
import type { ImapFlow } from 'imapflow' with { 'resolution-mode': 'import' };
import { conflict, invalid, type Refusal } from '../../domain/common/refusal';
import { messageOf, shorten } from '../../domain/common/text';
import { type EmailSettings, MAX_MESSAGE_BYTES, securityOf } from '../../domain/trigger/email';
import { publicAddress } from '../chat/network';

const CONNECT_TIMEOUT_MS = 15_000;
/** Servers drop an IDLE after 29 minutes, and routers a silent connection much sooner. */
const RENEW_IDLE_MS = 4 * 60_000;

/** One folder of an IMAP account, opened read-only: nothing is flagged, moved or deleted. */
export class Mailbox {
  private constructor(
    private readonly client: ImapFlow,
    /** UIDs are comparable only while the folder's UIDVALIDITY stays the same. */
    readonly opened: { validity: string; nextUid: number; messages: number },
  ) {}

  /** Refuses by naming the setting at fault. */
  static async open(
    settings: EmailSettings & { mayReachPrivate?: boolean },
    password: string,
  ): Promise<Mailbox> {
    const { host, port, user, folder } = settings;
    const security = securityOf(settings);
    const name = host.replace(/[[\]]/g, '');
    const address = settings.mayReachPrivate
      ? name
      : await publicAddress(name).catch((error: unknown) =>
          Promise.reject(invalid('host', messageOf(error))),
        );
    const { ImapFlow } = await import('imapflow');
    const client = new ImapFlow({
      host: address,
      servername: isIP(name) ? undefined : name,
      port,
      secure: security === 'tls',
      doSTARTTLS: security === 'starttls',
      auth: { user, pass: password },
      logger: false,
      connectionTimeout: CONNECT_TIMEOUT_MS,
      greetingTimeout: CONNECT_TIMEOUT_MS,
      autoIdleDelay: 200,
      maxIdleTime: RENEW_IDLE_MS,
      maxLiteralSize: MAX_MESSAGE_BYTES + 1,
    });
    // An error also closes the connection, and fails the next command.
    client.on('error', () => client.close());
    const fail = (field: string, what: string, error: unknown): Refusal => {
      client.close();
      const { responseText, reason } = error as { responseText?: string; reason?: string };
      return invalid(field, `${what}: ${shorten(responseText ?? reason ?? messageOf(error), 300)}`);
    };

    await client.connect().catch((error: unknown) => {
      throw (error as { authenticationFailed?: boolean }).authenticationFailed
        ? fail('secret', `${host} refuses the password of ${user}`, error)
        : fail('host', `no IMAP connection to ${host}:${port} with security ${security}`, error);
    });
    const { uidValidity, uidNext, exists } = await client
      .mailboxOpen(folder, { readOnly: true })
      .catch((error: unknown) => Promise.reject(fail('folder', 'does not open', error)));
    return new Mailbox(client, { validity: String(uidValidity), nextUid: uidNext, messages: exists });
  }

  /** Calls back when mail has arrived, or the connection has ended. */
  onChange(listener: () => void): void {
    this.client.on('exists', listener).on('close', listener);
  }

  async uidsFrom(first: number): Promise<number[]> {
    // A range that ends in * always includes the last message.
    return (await this.#search({ uid: `${first}:*` })).filter((uid) => uid >= first);
  }

  async uidsReceivedAfter(moment: number): Promise<number[]> {
    // The server searches by whole days, in a zone of its own.
    const near = await this.#search({ since: new Date(moment - 2 * 86_400_000) });
    const messages =
      near.length > 0 ? await this.client.fetchAll(near, { internalDate: true }, { uid: true }) : [];
    return messages
      .filter(({ internalDate = 0 }) => new Date(internalDate).getTime() >= moment)
      .map(({ uid }) => uid);
  }

  latestUids(count: number): Promise<number[]> {
    const { messages } = this.opened;
    return messages === 0
      ? Promise.resolve([])
      : this.#search({ seq: `${Math.max(messages - count + 1, 1)}:*` });
  }

  /** At most one byte past the limit. Undefined for a message that has been removed. */
  async source(uid: number): Promise<Buffer | undefined> {
    const query = { source: { maxLength: MAX_MESSAGE_BYTES + 1 } };
    const message = await this.client.fetchOne(String(uid), query, { uid: true });
    if (message && message.source) return message.source;
    if ((await this.#search({ uid: String(uid) })).length === 0) return undefined;
    throw conflict(`The server lists the message ${uid}, and does not hand it over.`);
  }

  close(): void {
    this.client.close();
  }

  /** On failure the library returns no list instead of throwing, which must not be read as an empty folder. */
  async #search(query: Parameters<ImapFlow['search']>[0]): Promise<number[]> {
    const uids = await this.client.search(query, { uid: true });
    if (!uids) throw conflict('The connection to the mailbox was lost.');
    return uids;
  }
}
