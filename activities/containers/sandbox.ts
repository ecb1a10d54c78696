import type Docker from 'dockerode';
import { awakeTimeout } from '../../domain/common/awake-time';
import { sandboxId, type Turn } from '../../domain/run/turn';
import { isOutOfSpace } from '../../domain/sandbox/disk';
import { DEFAULT_LIMITS, type Limits } from '../../domain/sandbox/limits';
import { HANDED_OVER, WORK } from '../../images/layout';
import { claimWarmSandbox, deleteWarmSandbox, findClaimedSandbox } from '../../store/warm-sandboxes';
import { type Entry, statOf, upload } from './archive';
import { createContainer } from './create';
import {
  CONFLICT,
  ignore,
  inspect,
  installFilter,
  labels,
  NOT_FOUND,
  NOT_MODIFIED,
  removeContainer,
  resourceName,
  RUN_LABEL,
  turnLabelled,
} from './engine';
import { hardened } from './hardening';
import { CORE_IMAGE } from './image';
import {
  collectorParts,
  requireParts,
  RUNNER,
  type SandboxContext,
  sandboxPlan,
  type Shape,
  SHAPE_LABEL,
  shapeKey,
  workMounts,
} from './shape';
import { noteAsk, removeWarm } from './warm-pool';

/** Time for the runner to save the work. If that is not enough, a collector saves it. */
const STOP_SECONDS = 1;
const COLLECTOR_MEMORY_MB = 1024;
const FREE_SPACE_TIMEOUT_MS = 5 * 60_000;

/**
 * The container and work volume of one of a run's turns. The container is named after the turn, so any worker finds
 * it again. So is the volume, unless it is a warm sandbox's, whose name is in the turn's claim.
 */
export class Sandbox {
  readonly container: Docker.Container;
  readonly collector: Docker.Container;
  readonly #name: string;
  #isRevoked = false;

  constructor(
    private readonly context: SandboxContext,
    private readonly turn: Turn,
  ) {
    const { engine } = context;
    this.#name = resourceName(engine, sandboxId(turn));
    this.container = engine.docker.getContainer(this.#name);
    this.collector = engine.docker.getContainer(`${this.#name}-collector`);
  }

  /** Makes a warm sandbox the turn's, if one of that shape waits. */
  async claimWarm(shape: Shape): Promise<boolean> {
    const { context } = this;
    const { db, engine, settings } = context;
    noteAsk(context, shape);
    const name = await claimWarmSandbox(db, this.turn, {
      engine: settings.engine,
      shape: shapeKey(context, shape),
    });
    if (!name) return false;
    // A stale try may have renamed it, or given the turn a cold one.
    await engine.docker.getContainer(name).rename({ name: this.#name }).catch(ignore(NOT_FOUND, CONFLICT));
    return true;
  }

  /** Creates the container, unless the turn has one that fits: a warm one, or an earlier try's. */
  async create(shape: Shape): Promise<Docker.ContainerInspectInfo> {
    const { context } = this;
    const { engine } = context;
    let found = await inspect(this.container);
    if (found && !(await this.#fits(found, shape)) && !(await this.hasJob(found))) {
      await removeContainer(engine.docker.getContainer(found.Id));
      await engine.docker.getVolume(this.#name).remove().catch(ignore(NOT_FOUND));
      found = undefined;
    }
    if (!found) {
      const identity = { name: this.#name, volumeName: this.#name, labels: labels(engine, this.turn) };
      await createContainer(engine.docker, sandboxPlan(context, shape, identity));
      found = await this.container.inspect();
    }
    if (found.State.Status === 'created') await requireParts(engine, shape);
    return found;
  }

  /** The runner waits for the last file, so it never begins on half a job. */
  async handOver(entries: Entry[]): Promise<void> {
    // Another try may have overtaken this one. Its agent must not have files replaced as it works.
    if (await this.#isHandedOver()) return;
    await upload(this.container, WORK, [...entries, { path: HANDED_OVER, content: '' }]);
  }

  /** Until it has, it holds no work. */
  async hasJob({ Config, State }: Docker.ContainerInspectInfo): Promise<boolean> {
    if (State.Status === 'created') return false;
    return !(SHAPE_LABEL in Config.Labels) || this.#isHandedOver();
  }

  /** A container for saving the work of a runner that died. It has no way out, not even the gateway. */
  async createCollector(limits: Limits, job: 'collect' | 'free-space' = 'collect'): Promise<void> {
    const { context } = this;
    await removeContainer(this.collector);
    const work = await this.#findVolume();
    const identity = { volumeName: work?.Name ?? this.#name, labels: labels(context.engine, this.turn) };
    const plan = hardened({
      name: this.collector.id,
      image: CORE_IMAGE,
      command: [...RUNNER, job],
      labels: identity.labels,
      limits: { ...limits, memoryMb: Math.max(limits.memoryMb, COLLECTOR_MEMORY_MB) },
      mounts: workMounts(context, identity, work ? collectorParts(work) : []),
    });
    await createContainer(context.engine.docker, plan);
  }

  /** Deletes the agent's home and the checkout's ignored files, which are no part of the work. */
  async freeDiskSpace(): Promise<void> {
    await this.createCollector({ ...DEFAULT_LIMITS, memoryMb: COLLECTOR_MEMORY_MB }, 'free-space');
    await this.collector.start();
    await this.collector.wait({ abortSignal: awakeTimeout(FREE_SPACE_TIMEOUT_MS) });
  }

  /** Undefined if it has none. */
  async volumeName(): Promise<string | undefined> {
    return (await this.#findVolume())?.Name;
  }

  async stop(): Promise<void> {
    await this.container.stop({ t: STOP_SECONDS }).catch(ignore(NOT_MODIFIED, NOT_FOUND));
  }

  async kill(): Promise<void> {
    await this.container.kill().catch(ignore(CONFLICT, NOT_FOUND));
  }

  /** Ends the turn's token, if the disk has room to record that. */
  async tryToRevoke(): Promise<void> {
    await this.#revoke().catch((error: unknown) => {
      if (!isOutOfSpace(error)) throw error;
    });
  }

  /** The token is revoked first, so that a stale worker cannot bring the run back in a new container. */
  async remove(): Promise<void> {
    await this.tryToRevoke();
    if (!this.#isRevoked) {
      // This sandbox may be what leaves no room for the revocation.
      await this.#discard();
      await this.#revoke();
    }
    await this.#discard();
  }

  async #revoke(): Promise<void> {
    if (!this.#isRevoked) await this.context.gateway.revoke(sandboxId(this.turn));
    this.#isRevoked = true;
  }

  async #discard(): Promise<void> {
    const { db, engine } = this.context;
    const { docker } = engine;
    const filters = installFilter(engine, `${RUN_LABEL}=${this.turn.id}`);
    const [containers, warm] = await Promise.all([
      docker.listContainers({ all: true, filters }),
      findClaimedSandbox(db, this.turn),
    ]);
    const own = containers.filter((container) => turnLabelled(container).turn === this.turn.turn);
    await Promise.all(own.map(({ Id }) => removeContainer(docker.getContainer(Id))));
    if (warm) {
      await removeContainer(this.container);
      await removeWarm(engine, warm);
      await deleteWarmSandbox(db, warm);
    }
    await docker.getVolume(this.#name).remove().catch(ignore(NOT_FOUND));
  }

  async #isHandedOver(): Promise<boolean> {
    return (await statOf(this.container, HANDED_OVER)) !== undefined;
  }

  /** A warm one may have died, or its image may have been built again. An earlier try may have lacked a toolchain. */
  async #fits({ Config, State, Image }: Docker.ContainerInspectInfo, shape: Shape): Promise<boolean> {
    return (
      ['created', 'running'].includes(State.Status) &&
      Config.Labels[SHAPE_LABEL] === shapeKey(this.context, shape) &&
      Image === (await this.context.engine.docker.getImage(shape.image).inspect()).Id
    );
  }

  /** A turn has both only if its warm sandbox was unfit, and so got no job. */
  async #findVolume(): Promise<Docker.VolumeInspectInfo | undefined> {
    const { db, engine } = this.context;
    const find = async (name?: string): Promise<Docker.VolumeInspectInfo | undefined> =>
      name === undefined ? undefined : engine.docker.getVolume(name).inspect().catch(ignore(NOT_FOUND));
    return (await find(this.#name)) ?? find(await findClaimedSandbox(db, this.turn));
  }
}
