import { EventEmitter } from 'node:events';
import { Client } from 'pg';

const RECONNECT_MS = 1000;

/** Tells when a run's log or status may have changed. Only a hint: listeners also poll. */
export class RunChanges {
  readonly #runs = new EventEmitter().setMaxListeners(0);
  #listening = false;

  constructor(private readonly connectionString: string) {}

  /** Returns the function that ends the subscription. */
  subscribe(runId: string, listener: () => void): () => void {
    this.#runs.on(runId, listener);
    if (!this.#listening) this.#listen();
    return () => this.#runs.off(runId, listener);
  }

  #listen(): void {
    this.#listening = true;
    const client = new Client({ connectionString: this.connectionString, keepAlive: true });
    const drop = (): void => void client.end();
    client.on('notification', ({ payload = '' }) => this.#runs.emit(payload));
    client.on('error', drop);
    client.once('end', () => setTimeout(() => this.#listen(), RECONNECT_MS).unref());
    client
      .connect()
      .then(() => client.query('LISTEN run_changed'))
      .catch(drop);
  }
}
