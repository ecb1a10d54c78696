// The memory of a stack that has run its sample and then waits, against that of the release.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { hasPrivateEngine, provideDocker, stopPrivateEngine } from '../cli/stack/docker';
import { PidFile } from '../cli/stack/pid-file';
import { Supervisor } from '../cli/stack/supervisor';
import { CLI } from '../tests/support/cli';
import { engineSettings } from '../tests/support/global-setup';
import { docker, Stack } from '../tests/support/stack';
import { buildRelease } from '../tests/upgrade/release';
import type { Row } from './measure';

const IDLE_MS = 60_000;
const SERVERS = {
  up: '`up`',
  api: 'the API',
  worker: 'the worker',
  temporal: 'Temporal',
  postgres: 'Postgres',
};

export async function idleMemory(): Promise<Row[]> {
  const release = await buildRelease('0.1');
  const baseline = await measure(release.cli);
  const ours = await measure(CLI);
  const total = (parts: Record<string, number>): number => sum(Object.values(parts));
  return [
    {
      what: "An idle stack's memory",
      unit: 'MB',
      ours: total(ours),
      baseline: total(baseline),
      target: { atMost: 0.7 },
    },
    ...Object.keys(ours).map((part) => ({
      what: `… ${part}`,
      unit: 'MB',
      ours: ours[part],
      baseline: baseline[part],
    })),
  ];
}

/** One stack at a time, since processes that share a program would each be charged less for it. */
async function measure(cli: string): Promise<Record<string, number>> {
  const enginePid = await restartPrivateEngine();
  await using stack = await new Stack().up(cli, { sample: true });
  await delay(IDLE_MS);

  const filters = { label: [`runtree.install=${stack.record.installId}`] };
  const containers = await Promise.all(
    (await docker().listContainers({ filters })).map(({ Id }) => docker().getContainer(Id).inspect()),
  );
  return {
    ...Object.fromEntries(Object.entries(SERVERS).map(([name, title]) => [title, serverMb(stack, name)])),
    // From the shim that Docker keeps above each.
    'the gateway and warm sandboxes': sum(containers.map(({ State }) => treeMb(parentOf(State.Pid)))),
    ...(enginePid && { 'the private engine': treeMb(enginePid) }),
  };
}

/** A machine's own engine is no part of the stack. A private one is, and starts afresh for each side. */
async function restartPrivateEngine(): Promise<number | undefined> {
  const settings = engineSettings();
  if (!hasPrivateEngine(settings)) return undefined;
  await stopPrivateEngine(settings.home);
  const supervisor = new Supervisor(settings.home, () => {});
  await provideDocker(settings, supervisor).finally(() => supervisor.release());
  return new PidFile(settings.home, 'docker').livePid();
}

/** The other servers may be children of `up`, and have rows of their own. */
function serverMb(stack: Stack, name: string): number {
  const others = Object.keys(SERVERS).map((server) => stack.pid(server));
  return treeMb(stack.pid(name), others);
}

/** The proportional set size, which divides a shared page among its processes. */
function treeMb(pid: number, leftOut: number[] = []): number {
  const kb = Number(/^Pss:\s*(\d+)/m.exec(readProc(pid, 'smaps_rollup'))?.[1] ?? 0);
  const children = readdirSync('/proc')
    .map(Number)
    .filter((other) => other && parentOf(other) === pid && !leftOut.includes(other));
  return kb / 1024 + sum(children.map((child) => treeMb(child)));
}

function parentOf(pid: number): number {
  return Number(/^PPid:\s*(\d+)/m.exec(readProc(pid, 'status'))?.[1]);
}

/** Empty for a process that has just ended. */
function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes(error.code)) return '';
    throw error;
  }
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
