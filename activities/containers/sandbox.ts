import type Docker from 'dockerode';
import { awakeTimeout } from '../../domain/common/awake-time';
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
} from './engine';
import type { Gateway } from './gateway';
import { hardened, volume } from './hardening';
import { DEFAULT_IMAGE } from './image';

/** Time for the runner to save the work. If that is not enough, a collector saves it. */
const STOP_SECONDS = 1;
const COLLECTOR_MEMORY_MB = 1024;
const FREE_SPACE_TIMEOUT_MS = 5 * 60_000;
const RUNNER = ['sh', `${RUNTIME}/runner.sh`];

/** A run's container and work volume. Both are named after the run, so any worker finds them again. */
export class Sandbox {
  readonly container: Docker.Container;
  readonly collector: Docker.Container;
  readonly #volume: Docker.Volume;

  constructor(
    private readonly engine: Engine,
    private readonly gateway: Gateway,
    private readonly runId: string,
  ) {
    const name = resourceName(engine, runId);
    this.container = engine.docker.getContainer(name);
    this.collector = engine.docker.getContainer(`${name}-collector`);
    this.#volume = engine.docker.getVolume(name);
  }

  async create(image: string, limits: Limits, loopbackOf?: string): Promise<void> {
    await this.#create(this.container, { image, command: RUNNER, limits, loopbackOf }, [
      this.gateway.socketMount(),
    ]);
  }

  /** A container for saving the work of a runner that died. It has no way out, not even the gateway. */
  async createCollector(limits: Limits, job: 'collect' | 'free-space' = 'collect'): Promise<void> {
    await removeContainer(this.collector);
    const roomy = { ...limits, memoryMb: Math.max(limits.memoryMb, COLLECTOR_MEMORY_MB) };
    await this.#create(this.collector, { image: DEFAULT_IMAGE, command: [...RUNNER, job], limits: roomy });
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
    await this.gateway.revoke(this.runId).catch(async (error: unknown) => {
      if (!isOutOfSpace(error)) throw error;
      // This sandbox may be what leaves no room for the revocation.
      await this.#discard();
      await this.gateway.revoke(this.runId);
    });
    await this.#discard();
  }

  async #discard(): Promise<void> {
    const { docker } = this.engine;
    const filters = installFilter(this.engine, `${RUN_LABEL}=${this.runId}`);
    const containers = await docker.listContainers({ all: true, filters });
    await Promise.all(containers.map(({ Id }) => removeContainer(docker.getContainer(Id))));
    await this.#volume.remove().catch(ignore(NOT_FOUND));
  }

  async #create(
    { id: name }: Docker.Container,
    plan: { image: string; command: string[]; limits: Limits; loopbackOf?: string },
    moreMounts: Docker.MountSettings[] = [],
  ): Promise<void> {
    const runLabels = labels(this.engine, this.runId);
    const mounts = [
      volume(this.#volume.name, WORK, 'write', runLabels),
      this.gateway.runtimeMount(),
      ...moreMounts,
    ];
    await createContainer(this.engine.docker, hardened({ ...plan, name, labels: runLabels, mounts }));
  }
}
