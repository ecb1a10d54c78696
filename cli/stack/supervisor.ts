import { spawn, type SpawnOptions } from 'node:child_process';
import {
  appendFileSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmSync,
  statSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Output } from '../output';
import { renameIfFull, rotateIfFull } from './logs';
import { isAlive, PidFile } from './pid-file';
import { eventually } from './wait';

/** In the order in which they stop. To Postgres, SIGINT means "do not wait for clients". */
const STOP_SIGNALS = { api: 'SIGTERM', worker: 'SIGTERM', temporal: 'SIGTERM', postgres: 'SIGINT' } as const;

/** Plain data, so that one supervisor can hand it to another. */
export interface Daemon {
  name: keyof typeof STOP_SIGNALS | 'docker';
  command: [string, ...string[]];
  options?: Pick<SpawnOptions, 'env' | 'uid' | 'gid'>;
  /** A folder that it finds open as descriptor 3. */
  inherits?: string;
  /** A pid file of its own that a kill leaves behind, and that would hold up the next start. */
  leftover?: { path: string; mayBeInUse: boolean };
}

interface Start {
  startAttempts?: number;
  isReady: () => Promise<boolean>;
}

const START_SECONDS = 90;
const WATCH_MS = 200;
const MAX_BACKOFF_MS = 2000;
const STEADY_AFTER_MS = 30_000;
const ROTATE_EVERY_MS = 5000;
const NO_SPACE: unknown[] = ['ENOSPC', 'EDQUOT'];

/** Stops this install's servers, whoever started them. The private engine is not among them. */
export async function stopServers(home: string): Promise<void> {
  for (const [name, signal] of Object.entries(STOP_SIGNALS)) await new PidFile(home, name).stop(signal);
}

export function warnOfRestart(out: Output): (name: string, log: string) => void {
  return (name, log) => out.warn(`${name} stopped, and is being restarted. Its log: ${log}`);
}

/** Starts processes, and starts them again when they die. */
export class Supervisor {
  #watching = true;
  readonly #daemons: Daemon[] = [];

  constructor(
    private readonly home: string,
    private readonly onRestart: (name: string, log: string) => void,
  ) {}

  /** Returns once the process is ready. One that is running already is adopted. */
  async keep({ startAttempts = 1, isReady, ...daemon }: Daemon & Start): Promise<void> {
    const pidFile = new PidFile(this.home, daemon.name);
    const log = this.#logOf(daemon);
    if (!pidFile.livePid()) renameIfFull(log);
    const logStart = statSync(log, { throwIfNoEntry: false })?.size ?? 0;

    for (let attempt = 1; attempt <= startAttempts; attempt++) {
      if (!pidFile.livePid()) this.#spawn(daemon, pidFile);
      const settled = await eventually(async () => !pidFile.livePid() || (await isReady()), START_SECONDS);
      if (!settled) break;
      if (pidFile.livePid()) return this.watch(daemon);
      await delay(WATCH_MS);
    }
    const tail = readFileSync(log).subarray(logStart).toString().trim().split('\n').slice(-10).join('\n');
    throw new Error(`${daemon.name} did not start. The end of ${log}:\n${tail}`);
  }

  watch(daemon: Daemon): void {
    this.#daemons.push(daemon);
    void this.#restart(daemon, new PidFile(this.home, daemon.name));
    void this.#rotate(this.#logOf(daemon));
  }

  /** From now on nothing is started, and what dies stays dead. Returns what it was watching. */
  release(): Daemon[] {
    this.#watching = false;
    return this.#daemons;
  }

  async #restart(daemon: Daemon, pidFile: PidFile): Promise<void> {
    let backoffMs = 0;
    let startedAt = Date.now();
    while (this.#watching) {
      if (!pidFile.livePid()) {
        const crashLooping = backoffMs > 0 && Date.now() - startedAt < STEADY_AFTER_MS;
        backoffMs = crashLooping ? Math.min(backoffMs * 2, MAX_BACKOFF_MS) : WATCH_MS;
        this.onRestart(daemon.name, this.#logOf(daemon));
        try {
          this.#spawn(daemon, pidFile);
        } catch (error) {
          // The next try may find room.
          if (!NO_SPACE.includes((error as NodeJS.ErrnoException).code)) throw error;
        }
        startedAt = Date.now();
        await delay(backoffMs);
      }
      await delay(WATCH_MS);
    }
  }

  async #rotate(log: string): Promise<void> {
    while (this.#watching) {
      try {
        rotateIfFull(log);
      } catch {
        // A full disk must not end the supervisor, and the next try may find room.
      }
      await delay(ROTATE_EVERY_MS, undefined, { ref: false });
    }
  }

  #spawn(daemon: Daemon, pidFile: PidFile): void {
    if (!this.#watching) return;
    if (daemon.leftover) removeLeftover(daemon.leftover);
    const [program, ...args] = daemon.command;
    mkdirSync(join(this.home, 'logs'), { recursive: true, mode: 0o700 });
    const log = openSync(this.#logOf(daemon), 'a', 0o600);
    const inherited = daemon.inherits ? [openSync(daemon.inherits, 'r')] : [];
    // Detached, so that Ctrl-C reaches only the supervisor, which stops them in order.
    const child = spawn(program, args, {
      ...daemon.options,
      cwd: '/',
      detached: true,
      stdio: ['ignore', log, log, ...inherited],
    });
    for (const file of [log, ...inherited]) closeSync(file);
    child.on('error', (error) => appendFileSync(this.#logOf(daemon), `${error.message}\n`)).unref();
    try {
      if (child.pid) pidFile.record(child.pid);
    } catch (error) {
      // Without its pid file, the process could never be watched or stopped.
      child.kill('SIGKILL');
      throw error;
    }
  }

  #logOf({ name }: Daemon): string {
    return join(this.home, 'logs', `${name}.log`);
  }
}

function removeLeftover({ path, mayBeInUse }: NonNullable<Daemon['leftover']>): void {
  const isInUse = mayBeInUse && existsSync(path) && isAlive(parseInt(readFileSync(path, 'utf8'), 10));
  if (!isInUse) rmSync(path, { force: true });
}
