// What the machine and its processes spend.
import { readdirSync, readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { sum } from '../domain/common/sum';
import { unlessItThrows } from '../images/runner/unless-it-throws';
import { timed } from './measure';

const IDLE_WINDOW_MS = 200;
const IDLE_SHARE = 0.8;
/** A machine that is busy with something else is measured as it is. */
const MAX_WINDOWS = 15;

export async function untilCpuIsIdle(): Promise<void> {
  const idleMs = (): number => cpus().reduce((sum, { times }) => sum + times.idle, 0) / cpus().length;
  for (let window = 0; window < MAX_WINDOWS; window++) {
    const before = idleMs();
    await delay(IDLE_WINDOW_MS);
    if (idleMs() - before >= IDLE_SHARE * IDLE_WINDOW_MS) return;
  }
}

/** For each group of processes, with their children: how many cores it keeps busy over the next `ms`. */
export async function coresUsed(ms: number, groups: number[][]): Promise<number[]> {
  const read = (): number[] => groups.map((pids) => sum(familyOf(pids).map(({ cpuMs }) => cpuMs)));
  const before = read();
  const took = await timed(() => delay(ms));
  return read().map((after, index) => (after - before[index]) / took);
}

interface Process {
  pid: number;
  parent: number;
  /** With that of its children that have ended. */
  cpuMs: number;
}

/** These processes, and all that are below them. */
export function familyOf(pids: number[]): Process[] {
  const all = readdirSync('/proc').flatMap((name) => readProcess(Number(name)) ?? []);
  const below = (head: Process): Process[] => [
    head,
    ...all.filter(({ parent }) => parent === head.pid).flatMap(below),
  ];
  return all.filter(({ pid }) => pids.includes(pid)).flatMap(below);
}

export function readProcess(pid: number): Process | undefined {
  const stat = unlessItThrows(() => readFileSync(`/proc/${pid}/stat`, 'utf8'));
  if (!stat) return undefined;
  const fields = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .map(Number);
  return { pid, parent: fields[1], cpuMs: 10 * sum(fields.slice(11, 15)) };
}
