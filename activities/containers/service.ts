import { setTimeout as delay } from 'node:timers/promises';
import type Docker from 'dockerode';
import { asScript, type Service } from '../../domain/environment';
import { RunFault } from '../../domain/failure';
import { messageOf } from '../../domain/text';
import { SANDBOX_UID } from '../../images/layout';
import { CONFLICT, type Engine, ignore, labels, NOT_MODIFIED, resourceName } from './engine';
import { hardened } from './hardening';
import { readDiagnostics } from './log';

const LIMITS = { memoryMb: 1024, cpus: 2, pids: 512, outputMb: 1 };
const READY_SECONDS = 60;
const READY_POLL_MS = 200;
const BAD_REQUEST = 400;

/** A database or the like beside a sandbox. It keeps its files in memory, and has only a loopback. */
export class ServiceContainer {
  readonly container: Docker.Container;

  constructor(
    private readonly engine: Engine,
    private readonly runId: string,
    readonly name: string,
    private readonly service: Service,
  ) {
    this.container = engine.docker.getContainer(resourceName(engine, `${runId}-service-${name}`));
  }

  async start(env: Record<string, string>, loopbackOf?: string): Promise<void> {
    await this.engine.docker.createContainer(await this.#plan(env, loopbackOf)).catch(ignore(CONFLICT));
    // Starting one that has exited would hide why it did.
    if ((await this.container.inspect()).State.Status !== 'created') return;
    await this.container
      .start()
      .catch(ignore(NOT_MODIFIED))
      .catch((error: unknown) => {
        throw (error as { statusCode?: number }).statusCode === BAD_REQUEST
          ? this.#fault(`did not start: ${messageOf(error)}`)
          : error;
      });
  }

  async awaitReady(signal: AbortSignal): Promise<void> {
    const { ready, readySeconds = READY_SECONDS } = this.service;
    const deadline = Date.now() + readySeconds * 1000;
    let probe: Docker.Exec | undefined;
    for (;;) {
      const { State } = await this.container.inspect();
      if (!State.Running) throw this.#fault(`exited with code ${State.ExitCode}`);
      if (!ready) return;
      if (Date.now() > deadline) throw this.#fault(`was not ready after ${readySeconds} s`);

      probe ??= await this.#probe(ready).catch(ignore(CONFLICT));
      await delay(READY_POLL_MS, undefined, { signal });
      const result = await probe?.inspect();
      if (result?.Running) continue;
      if (result?.ExitCode === 0) return;
      probe = undefined;
    }
  }

  async logTail(): Promise<string> {
    return readDiagnostics(this.container, { stdout: true }).catch(() => '');
  }

  async #probe(script: string): Promise<Docker.Exec> {
    const exec = await this.container.exec({ Cmd: ['sh', '-c', asScript(script)] });
    await exec.start({ Detach: true });
    return exec;
  }

  async #plan(env: Record<string, string>, loopbackOf?: string): Promise<Docker.ContainerCreateOptions> {
    const { image, command, writable = [], memoryMb = LIMITS.memoryMb } = this.service;
    const { Config: own } = await this.engine.docker.getImage(image).inspect();
    const plan = hardened({
      name: this.container.id,
      image,
      command: [own.Entrypoint ?? [], command ?? own.Cmd].flat().filter(Boolean),
      labels: labels(this.engine, this.runId),
      limits: { ...LIMITS, memoryMb },
      mounts: [],
      loopbackOf,
    });
    if (!plan.Entrypoint?.length) throw this.#fault('has no command, and nor has its image');

    const options = `rw,nosuid,nodev,uid=${SANDBOX_UID},gid=${SANDBOX_UID},mode=0700`;
    const folders = ['/run', ...Object.keys({ ...own.Volumes }), ...writable];
    const Tmpfs = {
      ...Object.fromEntries(folders.map((folder) => [folder, options])),
      ...plan.HostConfig?.Tmpfs,
    };
    return {
      ...plan,
      WorkingDir: own.WorkingDir,
      Env: Object.entries({ HOME: '/tmp', ...env }).map(([name, value]) => `${name}=${value}`),
      HostConfig: { ...plan.HostConfig, Tmpfs },
    };
  }

  #fault(what: string): RunFault {
    return new RunFault('service_failed', `The service ${this.name} ${what}`);
  }
}
