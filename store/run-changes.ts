import { EventEmitter } from 'node:events';
import { Client } from 'pg';
import type { RunChange } from '../domain/run/change';
import type { Scope } from '../domain/common/shapes';
import type { Db } from './database';

const RECONNECT_MS = 1000;
const ANY = Symbol('any');

/** Tells when a run's log or status may have changed. Only a hint: listeners also poll. */
export class RunChanges {
  readonly #runs = new EventEmitter().setMaxListeners(0);
  #listening = false;

  constructor(private readonly connectionString: string) {}

  /** Returns the function that ends the subscription. */
  subscribe(runId: string, listener: () => void): () => void {
    return this.#on(runId, listener);
  }

  /** The listener gets the id of a run or of a workspace, or none after a gap in which anything may have changed. */
  subscribeToAll(listener: (id?: string) => void): () => void {
    return this.#on(ANY, listener);
  }

  #on(subject: string | symbol, listener: (id?: string) => void): () => void {
    this.#runs.on(subject, listener);
    if (!this.#listening) this.#listen();
    return () => this.#runs.off(subject, listener);
  }

  #listen(): void {
    this.#listening = true;
    const client = new Client({ connectionString: this.connectionString, keepAlive: true });
    const drop = (): void => void client.end();
    client.on('notification', ({ payload = '' }) => {
      this.#runs.emit(payload);
      this.#runs.emit(ANY, payload);
    });
    client.on('error', drop);
    client.once('end', () => setTimeout(() => this.#listen(), RECONNECT_MS).unref());
    client
      .connect()
      .then(() => client.query('LISTEN run_changed'))
      .then(() => this.#runs.emit(ANY))
      .catch(drop);
  }
}

/** A database trigger announces changes to runs. This announces tasks, projects, workflows and settings. */
export async function announceWorkspace(db: Db, { workspaceId }: Scope): Promise<void> {
  await db.$executeRaw`SELECT pg_notify('run_changed', ${workspaceId})`;
}

export function selectRunChanges(db: Db, { workspaceId }: Scope, ids: string[]): Promise<RunChange[]> {
  return db.run.findMany({
    where: { workspaceId, id: { in: ids } },
    select: { id: true, rootRunId: true, status: true, totalCostUsd: true },
  });
}
