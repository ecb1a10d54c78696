import type Docker from 'dockerode';
import { awakeTimeout } from '../../domain/common/awake-time';
import { RunFault } from '../../domain/run/failure';
import { sandboxId, type Turn } from '../../domain/run/turn';
import { isOutOfSpace } from '../../domain/sandbox/disk';
import { DEFAULT_LIMITS, type Limits } from '../../domain/sandbox/limits';
import { RUNTIME, WORK } from '../../images/layout';
import { createContainer } from './create';
import {
  CONFLICT,
  type Engine,
  ignore,
  installFilter,
  labels,
  NOT_FOUND,
  NOT_MODIFIED,
  removeContainer,
  resourceName,
  RUN_LABEL,
  turnLabelled,
} from './engine';
import type { Gateway } from './gateway';
import { hardened, volume } from './hardening';
import { DEFAULT_IMAGE } from './image';
import { isFilled, partMount, type ReadyPart } from './parts';

/** Time for the runner to save the work. If that is not enough, a collector saves it. */
const STOP_SECONDS = 1;
const COLLECTOR_MEMORY_MB = 1024;
const FREE_SPACE_TIMEOUT_MS = 5 * 60_000;
const RUNNER = ['sh', `${RUNTIME}/runner.sh`];
/** On the work volume, which may outlast the container. */
const COLLECTOR_PARTS_LABEL = 'runtree.collector-parts';

/** The parts that are needed to save the work in a run's volume. */
export function collectorParts({ Labels }: Docker.VolumeInspectInfo): ReadyPart[] {
  return JSON.parse({ ...Labels }[COLLECTOR_PARTS_LABEL] ?? '[]') as ReadyPart[];
}

/** The container and work volume of one of a run's turns. Both are named after it, so any worker finds them again. */
export class Sandbox {
  readonly container: Docker.Container;
  readonly collector: Docker.Container;
  readonly #volume: Docker.Volume;

  constructor(
    private readonly engine: Engine,
    private readonly gateway: Gateway,
    private readonly turn: Turn,
  ) {
    const name = resourceName(engine, sandboxId(turn));
    this.container = engine.docker.getContainer(name);
    this.collector = engine.docker.getContainer(`${name}-collector`);
    this.#volume = engine.docker.getVolume(name);
  }

  async create(image: string, limits: Limits, loopbackOf?: string, parts: ReadyPart[] = []): Promise<void> {
    const create = (): Promise<void> =>
      this.#create(this.container, { image, command: RUNNER, limits, loopbackOf }, parts, [
        this.gateway.socketMount(),
      ]);
    await create();
    if (parts.length === 0) return;

    // The container may be an earlier try's, for which a toolchain could not be fetched. Until it starts, it holds no work.
    const { Mounts, State } = await this.container.inspect();
    if (State.Status !== 'created') return;
    if (!parts.every(({ volume: name }) => Mounts.some(({ Name }) => Name === name))) {
      await this.container.remove();
      await this.#volume.remove();
      await create();
    }
    for (const { key, volume: name } of parts) {
      if (await isFilled(this.engine, name)) continue;
      throw new RunFault('container_lost', `The part ${key} was removed by something other than Runtree`);
    }
  }

  /** A container for saving the work of a runner that died. It has no way out, not even the gateway. */
  async createCollector(limits: Limits, job: 'collect' | 'free-space' = 'collect'): Promise<void> {
    await removeContainer(this.collector);
    const roomy = { ...limits, memoryMb: Math.max(limits.memoryMb, COLLECTOR_MEMORY_MB) };
    const work = await this.#volume.inspect().catch(ignore(NOT_FOUND));
    const plan = { image: DEFAULT_IMAGE, command: [...RUNNER, job], limits: roomy };
    await this.#create(this.collector, plan, work ? collectorParts(work) : []);
  }

  /** Deletes the agent's home and the checkout's ignored files, which are no part of the work. */
  async freeDiskSpace(): Promise<void> {
    await this.createCollector({ ...DEFAULT_LIMITS, memoryMb: COLLECTOR_MEMORY_MB }, 'free-space');
    await this.collector.start();
    await this.collector.wait({ abortSignal: awakeTimeout(FREE_SPACE_TIMEOUT_MS) });
  }

  async hasVolume(): Promise<boolean> {
    return (await this.#volume.inspect().catch(ignore(NOT_FOUND))) !== undefined;
  }

  async stop(): Promise<void> {
    await this.container.stop({ t: STOP_SECONDS }).catch(ignore(NOT_MODIFIED, NOT_FOUND));
  }

  async kill(): Promise<void> {
    await this.container.kill().catch(ignore(CONFLICT, NOT_FOUND));
  }

  /** The token is revoked first, so that a stale worker cannot bring the run back in a new container. */
  async remove(): Promise<void> {
    await this.gateway.revoke(sandboxId(this.turn)).catch(async (error: unknown) => {
      if (!isOutOfSpace(error)) throw error;
      // This sandbox may be what leaves no room for the revocation.
      await this.#discard();
      await this.gateway.revoke(sandboxId(this.turn));
    });
    await this.#discard();
  }

  async #discard(): Promise<void> {
    const { docker } = this.engine;
    const filters = installFilter(this.engine, `${RUN_LABEL}=${this.turn.id}`);
    const containers = await docker.listContainers({ all: true, filters });
    const own = containers.filter((container) => turnLabelled(container).turn === this.turn.turn);
    await Promise.all(own.map(({ Id }) => removeContainer(docker.getContainer(Id))));
    await this.#volume.remove().catch(ignore(NOT_FOUND));
  }

  async #create(
    { id: name }: Docker.Container,
    plan: { image: string; command: string[]; limits: Limits; loopbackOf?: string },
    parts: ReadyPart[],
    moreMounts: Docker.MountSettings[] = [],
  ): Promise<void> {
    const runLabels = labels(this.engine, this.turn);
    const forCollector = JSON.stringify(parts.filter(({ inCollector }) => inCollector));
    const mounts = [
      volume(this.#volume.name, WORK, 'write', { ...runLabels, [COLLECTOR_PARTS_LABEL]: forCollector }),
      this.gateway.runtimeMount(),
      ...parts.map((part) => partMount(this.engine, part)),
      ...moreMounts,
    ];
    await createContainer(this.engine.docker, hardened({ ...plan, name, labels: runLabels, mounts }));
  }
}
