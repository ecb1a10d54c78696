import { EventEmitter } from 'node:events';
import { Client, escapeIdentifier } from 'pg';
import type { Db } from './database';
import { seal, unseal } from './sealing';

/** Sealed and in base64, this stays below the 8,000 bytes of a notification. */
const PIECE_BYTES = 5900;
const LOST = Symbol('lost');

export interface RelayListener {
  data: (bytes: Buffer) => void;
  /** The connection broke. Bytes may be missing, and no more will come. */
  lost: () => void;
}

/**
 * Carries bytes between an API and a worker, in order, as Postgres's notifications. Neither can reach the other, and
 * no table keeps what passes. Sealing also keeps pieces distinct: Postgres drops the repeats within one transaction.
 */
export class Relay {
  #connection?: Connection;

  constructor(
    private readonly db: Db,
    private readonly connectionString: string,
    private readonly key: Buffer,
  ) {}

  /** Whoever does not listen yet misses them. No bytes arrive as an empty piece. */
  async send(channel: string, bytes: Buffer): Promise<void> {
    const pieces = Array.from({ length: Math.ceil(bytes.length / PIECE_BYTES) || 1 }, (_, index) => {
      const piece = bytes.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES);
      return seal(this.key, [channel], piece).toString('base64');
    });
    await this.db.$executeRaw`SELECT pg_notify(${channel}, piece) FROM unnest(${pieces}::text[]) AS piece`;
  }

  /** Returns the function that ends the listening. */
  async listen(channel: string, { data, lost }: RelayListener): Promise<() => void> {
    if (!this.#connection?.isOpen) this.#connection = new Connection(this.connectionString);
    const connection = this.#connection;
    const receive = (payload: string): void => {
      const bytes = unseal(this.key, [channel], Buffer.from(payload, 'base64'));
      if (bytes) data(bytes);
    };
    const stop = (): void => {
      if (connection.off(channel, receive).off(LOST, lost).listenerCount(channel) > 0) return;
      connection.ask(`UNLISTEN ${escapeIdentifier(channel)}`).catch(() => undefined);
    };
    await connection.on(channel, receive).ask(`LISTEN ${escapeIdentifier(channel)}`);
    connection.once(LOST, lost);
    return stop;
  }
}

/** One for all of a process's listeners. It emits each notification under its channel's name. */
class Connection extends EventEmitter {
  isOpen = true;
  readonly #client: Client;
  #lastQuery: Promise<unknown>;

  constructor(connectionString: string) {
    super();
    this.setMaxListeners(0);
    this.#client = new Client({ connectionString, keepAlive: true, connectionTimeoutMillis: 10_000 })
      .on('notification', ({ channel, payload }) => this.emit(channel, payload))
      .on('error', () => this.#drop())
      .on('end', () => this.#drop());
    this.#lastQuery = this.#client.connect();
  }

  async ask(statement: string): Promise<void> {
    this.#lastQuery = this.#lastQuery.then(() => this.#client.query(statement));
    await this.#lastQuery.catch((error: unknown) => {
      this.#drop();
      throw error;
    });
  }

  #drop(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.emit(LOST);
    void this.#client.end();
  }
}
