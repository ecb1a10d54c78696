// The memory of a stack that has run its sample and then waits, against that of the release.
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { hasPrivateEngine, provideDocker, stopPrivateEngine } from '../cli/stack/docker';
import { PidFile } from '../cli/stack/pid-file';
import { Supervisor } from '../cli/stack/supervisor';
import { unlessItThrows } from '../images/runner/unless-it-throws';
import { CLI } from '../tests/support/cli';
import { engineSettings } from '../tests/support/global-setup';
import { docker, Stack } from '../tests/support/stack';
import { buildRelease } from '../tests/upgrade/release';
import type { Row } from './measure';
import { familyOf, readProcess } from './processes';
import { sum } from '../domain/common/sum';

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
    'the gateway and warm sandboxes': familyMb(containers.map(({ State }) => readProcess(State.Pid)?.parent)),
    ...(enginePid && { 'the private engine': familyMb([enginePid]) }),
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
  const others = Object.keys(SERVERS).filter((other) => other !== 'up');
  return familyMb([stack.pid(name)], name === 'up' ? others.map((other) => stack.pid(other)) : []);
}

function familyMb(pids: number[], leftOut: number[] = []): number {
  const others = new Set(familyOf(leftOut).map(({ pid }) => pid));
  return sum(familyOf(pids).map(({ pid }) => (others.has(pid) ? 0 : proportionalMb(pid))));
}

/** A page that processes share is divided among them. One that has just ended has none. */
function proportionalMb(pid: number): number {
  const memory = unlessItThrows(() => readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8')) ?? '';
  return Number(/^Pss:\s*(\d+)/m.exec(memory)?.[1] ?? 0) / 1024;
}
