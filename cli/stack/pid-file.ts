import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from './wait';

/** A process of this install. Beside its id lies its start time, so that a reused id is never signalled. */
export class PidFile {
  readonly #pidPath: string;
  readonly #startedPath: string;

  constructor(home: string, name: string) {
    for (const folder of ['pids', 'started']) mkdirSync(join(home, folder), { recursive: true, mode: 0o700 });
    this.#pidPath = join(home, 'pids', `${name}.pid`);
    this.#startedPath = join(home, 'started', name);
  }

  record(pid: number): void {
    writeFileSync(this.#startedPath, startOf(pid));
    writeFileSync(this.#pidPath, `${pid}\n`);
  }

  livePid(): number | undefined {
    const pid = Number(readOrEmpty(this.#pidPath));
    const started = pid > 0 && startOf(pid);
    return started && started === readOrEmpty(this.#startedPath) ? pid : undefined;
  }

  /** Returns whether there was a process to stop. */
  async stop(signal: NodeJS.Signals = 'SIGTERM', graceSeconds = 15): Promise<boolean> {
    const wasAlive = this.livePid() !== undefined;
    // SIGCONT, since a frozen process would not act on the first.
    for (const signals of [[signal, 'SIGCONT'], ['SIGKILL']] as const) {
      for (const each of signals) this.#send(each);
      if (await eventually(() => this.livePid() === undefined, graceSeconds)) break;
    }
    this.remove();
    return wasAlive;
  }

  remove(): void {
    for (const path of [this.#pidPath, this.#startedPath]) rmSync(path, { force: true });
  }

  #send(signal: NodeJS.Signals): void {
    const pid = this.livePid();
    try {
      if (pid) process.kill(pid, signal);
    } catch (error) {
      if (this.livePid()) throw error;
    }
  }
}

export function isAlive(pid: number): boolean {
  return startOf(pid) !== '';
}

/** Empty for a process that has ended, even one that nobody has reaped. */
function startOf(pid: number): string {
  if (process.platform !== 'linux') {
    return spawnSync('ps', ['-o', 'lstart=', '-p', String(pid)], {
      encoding: 'utf8',
      env: { LC_ALL: 'C' },
    }).stdout.trim();
  }
  const [state, ...fields] = readOrEmpty(`/proc/${pid}/stat`)
    .replace(/^.*\) /s, '')
    .split(' ');
  return state && state !== 'Z'
    ? `${readOrEmpty('/proc/sys/kernel/random/boot_id')} ${fields[18] ?? ''}`
    : '';
}

function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch {
    return '';
  }
}
