// Sandboxes that are started before any run asks for them. Each has a row, which says whose it is once it has been claimed.
import { randomBytes } from 'node:crypto';
import type Docker from 'dockerode';
import { type Ask, wantedShapes } from '../../domain/sandbox/demand';
import { DEFAULT_LIMITS } from '../../domain/sandbox/limits';
import {
  deleteUnclaimedSandbox,
  deleteWarmSandbox,
  insertWarmSandbox,
  markWarmSandboxStarted,
  selectWarmSandboxes,
  type WarmSandbox,
} from '../../store/warm-sandboxes';
import { createContainer } from './create';
import {
  CONFLICT,
  type Engine,
  ignore,
  installFilter,
  isUnclaimed,
  labels,
  NOT_FOUND,
  removeContainer,
  resourceName,
  WARM_LABEL,
} from './engine';
import { DEFAULT_IMAGE, hasImage } from './image';
import { requireParts, type SandboxContext, sandboxPlan, type Shape, shapeKey } from './shape';

const USUAL_SHAPE: Shape = { image: DEFAULT_IMAGE, limits: DEFAULT_LIMITS, parts: [] };
const REMEMBERED_ASKS = 500;
/** Another worker of this engine may be starting a sandbox, or want it, so it is left alone for this long. */
const OTHERS_SECONDS = 60;

/** The latest first. A process serves one engine. */
let asks: Ask<Shape>[] = [];

export function noteAsk(context: SandboxContext, shape: Shape): void {
  asks = [{ shape, key: shapeKey(context, shape), at: performance.now() }, ...asks].slice(0, REMEMBERED_ASKS);
}

/** When a run first asked after that time. */
export function firstAskAfter(time: number): number | undefined {
  return asks.findLast(({ at }) => at > time)?.at;
}

export class WarmPool {
  /** The names of those that this worker has started. */
  #own = new Set<string>();

  constructor(private readonly context: SandboxContext) {}

  /** Removes those that are dead or no longer wanted, and starts those that are missing. */
  async tend(size: number): Promise<void> {
    const { context } = this;
    const missing = wantedShapes(asks, USUAL_SHAPE, performance.now()).slice(0, size);
    const { unclaimed, containers } = await this.#tidy();
    this.#own = new Set(unclaimed.map(({ name }) => name).filter((name) => this.#own.has(name)));

    for (const { name, engine, shape: key, isStarted, ageSeconds } of unclaimed) {
      const state = containers.find(({ Labels }) => Labels[WARM_LABEL] === name)?.State;
      const isUsable = isStarted && state === 'running' && engine === context.settings.engine;
      const wanted = missing.findIndex((shape) => shapeKey(context, shape) === key);
      const isOthers = size > 0 && !this.#own.has(name) && ageSeconds < OTHERS_SECONDS;
      if (isUsable && wanted >= 0) missing.splice(wanted, 1);
      else if (!isOthers || (isStarted && !isUsable)) {
        // The runner may be unable to start in that image.
        if (state === 'exited') forget(key);
        if (await deleteUnclaimedSandbox(context.db, name)) await removeWarm(context.engine, name);
      }
    }
    for (const shape of missing) await this.#start(shape);
  }

  /** Removes the sandboxes that have no row, and the claims that have no sandbox. The sweep sees to those that have both. */
  async #tidy(): Promise<{ unclaimed: WarmSandbox[]; containers: Docker.ContainerInfo[] }> {
    const { db, engine, settings } = this.context;
    const { docker } = engine;
    const filters = installFilter(engine, WARM_LABEL);
    // Docker first, since a row is there before its sandbox.
    const [containers, { Volumes }] = await Promise.all([
      docker.listContainers({ all: true, filters }),
      docker.listVolumes({ filters }),
    ]);
    const present = new Set([...containers, ...Volumes].map(({ Labels }) => Labels[WARM_LABEL] ?? ''));
    const rows = await selectWarmSandboxes(db, settings.engine, [...present]);

    for (const name of present) {
      if (rows.some((row) => row.name === name)) continue;
      const container = containers.find(({ Labels }) => Labels[WARM_LABEL] === name);
      await removeWarm(engine, name, container?.Id);
    }
    for (const { name, runId, ageSeconds } of rows) {
      if (!runId || present.has(name) || ageSeconds < OTHERS_SECONDS) continue;
      if (!(await docker.getVolume(name).inspect().catch(ignore(NOT_FOUND)))) {
        await deleteWarmSandbox(db, name);
      }
    }
    return { unclaimed: rows.filter(({ runId }) => !runId), containers: containers.filter(isUnclaimed) };
  }

  async #start(shape: Shape): Promise<void> {
    const { context } = this;
    const { db, engine, gateway, settings } = context;
    if (!(await hasImage(engine.docker, shape.image))) return;
    await gateway.ensureRunning();

    const name = resourceName(engine, `warm-${randomBytes(8).toString('hex')}`);
    const key = shapeKey(context, shape);
    const identity = { name, volumeName: name, labels: { ...labels(engine), [WARM_LABEL]: name } };
    this.#own.add(name);
    await insertWarmSandbox(db, { name, engine: settings.engine, shape: key });
    try {
      await createContainer(engine.docker, sandboxPlan(context, shape, identity));
      await requireParts(engine, shape);
      await engine.docker.getContainer(name).start();
    } catch (error) {
      forget(key);
      throw error;
    }
    await markWarmSandboxStarted(db, name);
  }
}

/** Docker refuses to remove the volume while a container mounts it, also one that has its run's name by now. */
export async function removeWarm({ docker }: Engine, name: string, containerId = name): Promise<void> {
  await removeContainer(docker.getContainer(containerId));
  await docker.getVolume(name).remove().catch(ignore(NOT_FOUND, CONFLICT));
}

function forget(key: string): void {
  asks = asks.filter((ask) => ask.key !== key);
}
