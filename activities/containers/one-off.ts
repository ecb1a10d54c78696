// A container that runs one command of Runtree's own, for no run in particular.
import { randomBytes } from 'node:crypto';
import type Docker from 'dockerode';
import { createContainer } from './create';
import { type Engine, labels, removeContainer, resourceName, traitsOf } from './engine';
import { hardened, volume } from './hardening';
import { DEFAULT_IMAGE } from './image';
import { readDiagnostics, readLog } from './log';

export const ONE_OFF = 'one-off-';

const LIMITS = { memoryMb: 4096, cpus: 4, pids: 1024, outputMb: 1 };
const MAX_OUTPUT_LENGTH = 1_000_000;

export interface Mounted {
  volume: string;
  target: string;
}

export interface Command {
  command: string[];
  /** The default image, unless it names another. */
  image?: string;
  env?: Record<string, string>;
  /** Gives it the network that the build of an image has. */
  isOnline?: boolean;
  reads?: Mounted[];
  /** It then runs as root, though without capabilities, so that the files are not the agent's. */
  writes?: Mounted;
  /** A container whose volumes it has too. */
  volumesOf?: string;
}

/** The command ran and failed. The message is the end of what it wrote to stderr. */
export class CommandFailed extends Error {}

/** Returns its stdout. */
export async function runOneOff(engine: Engine, command: Command, signal: AbortSignal): Promise<string> {
  const container = await createOneOff(engine, command);
  return outputOf(container, signal).finally(() => removeContainer(container));
}

export async function createOneOff(
  engine: Engine,
  { command, image = DEFAULT_IMAGE, env = {}, isOnline, reads = [], writes, volumesOf }: Command,
): Promise<Docker.Container> {
  const name = resourceName(engine, ONE_OFF + randomBytes(8).toString('hex'));
  const mounts = [
    ...reads.map((each) => volume(each.volume, each.target, 'read', labels(engine))),
    ...(writes ? [volume(writes.volume, writes.target, 'write', labels(engine))] : []),
  ];
  const plan = hardened({ name, image, command, labels: labels(engine), limits: LIMITS, mounts });
  const online = (await traitsOf(engine.docker)).remapsUsers ? 'bridge' : 'host';
  await createContainer(engine.docker, {
    ...plan,
    ...(writes && { User: '0:0' }),
    Env: Object.entries({ HOME: '/tmp', LANG: 'C.UTF-8', ...env }).map((entry) => entry.join('=')),
    HostConfig: {
      ...plan.HostConfig,
      NetworkMode: isOnline ? online : 'none',
      VolumesFrom: volumesOf ? [volumesOf] : [],
    },
  });
  return engine.docker.getContainer(name);
}

export async function outputOf(container: Docker.Container, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  await container.start();
  let output = '';
  for await (const { lines } of readLog(container, signal)) {
    output += lines.map(({ bytes }) => `${bytes.toString()}\n`).join('');
    if (output.length > MAX_OUTPUT_LENGTH) throw new CommandFailed('It printed too much');
  }
  const { StatusCode } = (await container.wait({ abortSignal: signal })) as { StatusCode: number };
  if (StatusCode === 0) return output;
  throw new CommandFailed((await readDiagnostics(container)) || `It exited with code ${StatusCode}`);
}
