import { addAbortSignal } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import type Docker from 'dockerode';
import { awakeTimeout } from '../../domain/common/awake-time';
import { asScript, type Service } from '../../domain/sandbox/environment';
import { RunFault } from '../../domain/run/failure';
import { sandboxId, type Turn } from '../../domain/run/turn';
import { messageOf } from '../../domain/common/text';
import { SANDBOX_UID } from '../../images/layout';
import { createContainer } from './create';
import {
  CONFLICT,
  type Engine,
  ignore,
  inspect,
  labels,
  NOT_MODIFIED,
  resourceName,
  traitsOf,
} from './engine';
import { hardened } from './hardening';
import { readDiagnostics, unwrap } from './log';

const LIMITS = { memoryMb: 1024, cpus: 2, pids: 512, outputMb: 1 };
const READY_SECONDS = 60;
const READY_POLL_MS = 200;
const KEPT_PROBE_CHARACTERS = 64_000;
const BAD_REQUEST = 400;

/** A database or the like beside a sandbox. It keeps its files in memory, and has only a loopback. */
export class ServiceContainer {
  readonly container: Docker.Container;
  #lastProbe?: { exitCode: number | null; output: string };

  constructor(
    private readonly engine: Engine,
    private readonly turn: Turn,
    readonly name: string,
    private readonly service: Service,
  ) {
    this.container = engine.docker.getContainer(resourceName(engine, `${sandboxId(turn)}-service-${name}`));
  }

  async start(env: Record<string, string>, loopbackOf?: string): Promise<void> {
    await createContainer(this.engine.docker, await this.#plan(env, loopbackOf));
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

  async awaitReady(cancellation: AbortSignal): Promise<void> {
    const { ready, readySeconds = READY_SECONDS } = this.service;
    const overdue = awakeTimeout(readySeconds * 1000);
    const signal = AbortSignal.any([cancellation, overdue]);
    try {
      for (; ; await delay(READY_POLL_MS, undefined, { signal })) {
        const ended = await this.describeEnd();
        if (ended) {
          // A probe that ran as the service exited printed only Docker's error.
          this.#lastProbe = undefined;
          throw this.#fault(ended);
        }
        if (!ready || (await this.#probe(ready, signal).catch(ignore(CONFLICT)))) return;
      }
    } catch (error) {
      if (!overdue.aborted || error instanceof RunFault) throw error;
      const verdict = this.#lastProbe
        ? `exited with code ${String(this.#lastProbe.exitCode)}`
        : 'never ended';
      throw this.#fault(`was not ready after ${readySeconds} s: its \`ready\` command ${verdict}`);
    }
  }

  /** Completes the sentence "The service …". Undefined while it runs. */
  async describeEnd(): Promise<string | undefined> {
    const state = (await inspect(this.container))?.State;
    if (!state) return 'was removed';
    if (state.Running) return undefined;
    return state.OOMKilled
      ? `ran out of its ${this.service.memoryMb ?? LIMITS.memoryMb} MB of memory (\`memoryMb\`)`
      : `exited with code ${state.ExitCode}`;
  }

  /** What it and its `ready` command printed last, each under a heading. */
  async lastOutput(): Promise<string[]> {
    const log = await readDiagnostics(this.container, { stdout: true }).catch(() => '');
    const probed = this.#lastProbe?.output.trim();
    return [
      ...(log ? [`The log of the service ${this.name} ends with:\n${log}`] : []),
      ...(probed ? [`The \`ready\` command of the service ${this.name} printed:\n${probed}`] : []),
    ];
  }

  async #probe(script: string, signal: AbortSignal): Promise<boolean> {
    const Cmd = ['sh', '-c', asScript(script)];
    const exec = await this.container.exec({ Cmd, AttachStdout: true, AttachStderr: true });
    let output = '';
    for await (const payloads of unwrap(addAbortSignal(signal, await exec.start({})))) {
      output = (output + Buffer.concat(payloads).toString()).slice(-KEPT_PROBE_CHARACTERS);
    }
    this.#lastProbe = { exitCode: (await exec.inspect()).ExitCode, output };
    return this.#lastProbe.exitCode === 0;
  }

  async #plan(env: Record<string, string>, loopbackOf?: string): Promise<Docker.ContainerCreateOptions> {
    const { image, command, writable = [], memoryMb = LIMITS.memoryMb } = this.service;
    const { Config: own } = await this.engine.docker.getImage(image).inspect();
    const plan = hardened({
      name: this.container.id,
      image,
      command: [own.Entrypoint ?? [], command ?? own.Cmd].flat().filter(Boolean),
      labels: labels(this.engine, this.turn),
      limits: { ...LIMITS, memoryMb },
      mounts: [],
      loopbackOf,
    });
    if (!plan.Entrypoint?.length) throw this.#fault('has no command, and nor has its image');

    // Podman refuses `uid`, and has `U` for the container's user.
    const { isPodman } = await traitsOf(this.engine.docker);
    const options = `rw,nosuid,nodev,${isPodman ? 'U' : `uid=${SANDBOX_UID},gid=${SANDBOX_UID}`},mode=0700`;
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
