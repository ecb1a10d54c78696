// From `npm start` in a new checkout to the sample's result, against the release.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { freePort } from '../cli/stack/ports';
import { freshCheckout, outputOf } from '../tests/support/checkout';
import { scratch } from '../tests/support/repo';
import { unpackRelease } from '../tests/upgrade/release';
import type { Row } from './measure';

const SAMPLE_RESULT = /^Approve it in the browser/;
const AGENTS_INSTALLED = /agents and the compiler are installed/;
const FAILURE = /^(error:|The sample did not run)|keeps trying/;
const PROFILED = /^(==> |Runtree is running|Approve it)/;

export async function newMachine(): Promise<Row[]> {
  const released = scratch();
  await unpackRelease('0.1', released);
  const [baseline] = await secondsUntil(released, [SAMPLE_RESULT]);
  const [ours, withAgents] = await secondsUntil(freshCheckout().path, [SAMPLE_RESULT, AGENTS_INSTALLED]);
  return [
    { what: "A new machine, to the sample's result", unit: 's', ours, baseline, target: { atMost: 0.5 } },
    { what: '… until the agents are there too', unit: 's', ours: withAgents, baseline },
  ];
}

/** Runs `npm start` until it has printed each of the lines, and prints when each step began. */
export async function secondsUntil(checkout: string, awaited: RegExp[]): Promise<number[]> {
  const machine = scratch();
  const env = await newMachineIn(machine);
  const began = performance.now();
  const npm = spawn('sh', ['-c', 'exec npm start 2>&1'], {
    cwd: checkout,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const ended = once(npm, 'exit');

  const seconds: number[] = [];
  let printed = '';
  try {
    for await (const line of createInterface(npm.stdout)) {
      const now = (performance.now() - began) / 1000;
      printed += `${line}\n`;
      if (PROFILED.test(line)) console.error(`${now.toFixed(0).padStart(4)} s  ${line}`);
      if (awaited[seconds.length].test(line)) seconds.push(now);
      if (seconds.length === awaited.length) return seconds;
      if (FAILURE.test(line)) break;
    }
    throw new Error(`The start failed:\n${printed}`);
  } finally {
    npm.stdout.resume();
    await outputOf('npm', ['stop'], { cwd: checkout, env }).catch(() => npm.kill());
    await ended;
    for (const folder of [machine, checkout]) rmSync(folder, { recursive: true });
  }
}

/** The system's packages stay, and so does the user's configuration, which names the registries. Every cache is empty. */
async function newMachineIn(folder: string): Promise<NodeJS.ProcessEnv> {
  // With this folder there, `runtree up` starts a private engine, whatever else answers.
  mkdirSync(join(folder, 'home/docker'), { recursive: true });
  const { PATH, HOME, NODE_EXTRA_CA_CERTS, SSL_CERT_FILE } = process.env;
  return {
    PATH,
    HOME,
    NODE_EXTRA_CA_CERTS,
    SSL_CERT_FILE,
    RUNTREE_HOME: join(folder, 'home'),
    RUNTREE_CACHE: join(folder, 'cache'),
    RUNTREE_PORT: String(await freePort()),
    npm_config_cache: join(folder, 'npm'),
    CONDA_PKGS_DIRS: join(folder, 'conda'),
  };
}
