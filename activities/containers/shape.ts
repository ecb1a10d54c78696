// What a sandbox's container is made from. None of it can be changed later, so a run takes only a warm one of its own shape.
import { hash } from 'node:crypto';
import type Docker from 'dockerode';
import { RunFault } from '../../domain/run/failure';
import { RUNTIME, WORK } from '../../images/layout';
import type { Settings } from '../../server/settings';
import type { Db } from '../../store/database';
import type { Engine } from './engine';
import type { Gateway } from './gateway';
import { type ContainerPlan, hardened, volume } from './hardening';
import { isFilled, partMount, type ReadyPart } from './parts';

export const RUNNER = ['sh', `${RUNTIME}/runner.sh`];
/** Release 0.1's containers lack it. They had their job before they started. */
export const SHAPE_LABEL = 'runtree.shape';
/** On the work volume, which may outlast the container. */
const COLLECTOR_PARTS_LABEL = 'runtree.collector-parts';

export interface SandboxContext {
  db: Db;
  engine: Engine;
  gateway: Gateway;
  settings: Pick<Settings, 'engine'>;
}

export interface Shape extends Pick<ContainerPlan, 'image' | 'limits' | 'loopbackOf'> {
  parts: ReadyPart[];
}

/** All in which two sandboxes of one shape differ. */
interface Identity {
  name: string;
  volumeName: string;
  labels: Record<string, string>;
}

/** Of the whole plan, so that it changes with the runner's version and with the hardening. */
export function shapeKey(context: SandboxContext, shape: Shape): string {
  const plan = runnerPlan(context, shape, { name: '', volumeName: '', labels: {} });
  return hash('sha256', JSON.stringify(plan)).slice(0, 16);
}

/** For a warm sandbox and a cold one alike. */
export function sandboxPlan(
  context: SandboxContext,
  shape: Shape,
  identity: Identity,
): Docker.ContainerCreateOptions {
  const Labels = { ...identity.labels, [SHAPE_LABEL]: shapeKey(context, shape) };
  return { ...runnerPlan(context, shape, identity), Labels };
}

/** What the runner needs to work on a volume. */
export function workMounts(
  { engine, gateway }: SandboxContext,
  { volumeName, labels }: Omit<Identity, 'name'>,
  parts: ReadyPart[],
): Docker.MountSettings[] {
  const forCollector = JSON.stringify(parts.filter(({ inCollector }) => inCollector));
  return [
    volume(volumeName, WORK, 'write', { ...labels, [COLLECTOR_PARTS_LABEL]: forCollector }),
    gateway.runtimeMount(),
    ...parts.map((part) => partMount(engine, part)),
  ];
}

/** The parts that are needed to save the work in a run's volume. */
export function collectorParts({ Labels }: Docker.VolumeInspectInfo): ReadyPart[] {
  return JSON.parse({ ...Labels }[COLLECTOR_PARTS_LABEL] ?? '[]') as ReadyPart[];
}

/** Call it once the container has been created, since nobody can remove them from then on. */
export async function requireParts(engine: Engine, { parts }: Shape): Promise<void> {
  for (const { key, volume: name } of parts) {
    if (await isFilled(engine, name)) continue;
    throw new RunFault('container_lost', `The part ${key} was removed by something other than Runtree`);
  }
}

function runnerPlan(
  context: SandboxContext,
  shape: Shape,
  identity: Identity,
): Docker.ContainerCreateOptions {
  const mounts = [...workMounts(context, identity, shape.parts), context.gateway.socketMount()];
  return hardened({ ...shape, ...identity, command: RUNNER, mounts });
}
