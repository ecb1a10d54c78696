import { createHmac, hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type Docker from 'dockerode';
import type { Allowance } from '../../domain/usage/allowance';
import { type Grant, type JournalEntry, parseJournal } from '../../domain/network/gateway';
import { DOCKERS_MACHINE_HOST } from '../../domain/network/proxy';
import type { DiskSpace } from '../../domain/sandbox/disk-space';
import { messageOf } from '../../domain/common/text';
import * as layout from '../../images/layout';
import { PROXY_SETTINGS } from '../../integrations/proxy';
import { PACKAGE_ROOT } from '../../server/settings';
import { download, type Entry, upload } from './archive';
import { GatewayFiles } from './gateway-files';
import { createContainer } from './create';
import {
  CONFLICT,
  type Engine,
  ignore,
  inspect,
  installFilter,
  labels,
  NOT_FOUND,
  NOT_MODIFIED,
  removeContainer,
  resourceName,
  traitsOf,
} from './engine';
import { hardened, volume } from './hardening';
import { CORE_IMAGE, extraAuthorities, requireImage } from './image';
import { readDiagnostics } from './log';

const VERSION_LABEL = 'runtree.runtime';
const LIMITS = { memoryMb: 2048, cpus: 2, pids: 128, outputMb: 1 };

/** A script, so that init's command line does not match an agent's `pkill -f node`. */
const RUNNER_SCRIPT = `node=node
if [ -d ${layout.RUNNER_PART} ]; then
  node=${layout.RUNNER_PART}/env/bin/node
  PATH=$PATH:${layout.RUNNER_PART}/env/commands
fi
# Playwright takes a lock beside its browsers, so that folder must be writable.
if [ -d ${layout.BROWSER_PART}/playwright ] && [ ! -e ${layout.PLAYWRIGHT_BROWSERS} ]; then
  cp -RP ${layout.BROWSER_PART}/playwright ${layout.PLAYWRIGHT_BROWSERS}
fi
exec $node ${layout.RUNTIME}/runner.js "$@"`;

/** A restart of Docker can leave a task behind, which blocks its container for good. */
const LEFTOVER_TASK = /task \w+: already exists|id already in use/;

/** The worker's handle on the gateway's container, which also fills the volume that holds the runner. */
export class Gateway {
  readonly #runtime = runtimeFiles();
  readonly #version = hash('sha256', JSON.stringify([this.#runtime, CORE_IMAGE])).slice(0, 12);
  readonly #container: Docker.Container;
  readonly #files: GatewayFiles;
  #upgraded = false;
  #ensuring?: Promise<void>;

  constructor(
    private readonly engine: Engine,
    private readonly secretsKey: Buffer,
  ) {
    this.#container = engine.docker.getContainer(resourceName(engine, 'gateway'));
    this.#files = new GatewayFiles(this.#container);
  }

  /** Derived, so that every attempt of every worker agrees on it without its being stored. */
  tokenFor(runId: string): string {
    return `runtree_${runId}_${createHmac('sha256', this.secretsKey).update(`run-token:${runId}`).digest('hex')}`;
  }

  runtimeMount(access: 'read' | 'write' = 'read'): Docker.MountSettings {
    return this.#volume(`runtime-${this.#version}`, layout.RUNTIME, access);
  }

  socketMount(access: 'read' | 'write' = 'read'): Docker.MountSettings {
    return this.#volume('socket', layout.SOCKET_VOLUME, access);
  }

  async grant(runId: string, terms: Omit<Grant, 'tokenHash'>): Promise<void> {
    const { isDesktop, remapsUsers } = await traitsOf(this.engine.docker);
    const machineHost = isDesktop || remapsUsers ? DOCKERS_MACHINE_HOST : undefined;
    const network = { proxies: PROXY_SETTINGS, machineHost };
    const grant: Grant = { ...terms, network, tokenHash: hash('sha256', this.tokenFor(runId)) };
    await this.#write(`${layout.GRANTS}/${runId}`, grant);
  }

  /** Written directly: a write queued in a frozen `GatewayFiles` process could land late, and overwrite a newer allowance. */
  async allow(runId: string, allowance: Allowance | null): Promise<void> {
    const file = { path: `${layout.ALLOWANCES}/${runId}`, content: JSON.stringify(allowance) };
    await upload(this.#container, layout.GATEWAY_STATE, [file]);
  }

  async readJournal(runId: string): Promise<JournalEntry[]> {
    return parseJournal(await this.#read(`${layout.JOURNALS}/${runId}`));
  }

  async revoke(runId: string): Promise<void> {
    await this.#write(`${layout.REVOCATIONS}/${runId}`, {});
    await this.#write(`${layout.GRANTS}/${runId}`, {});
  }

  /** The keys of the cached results of setups. */
  async listSetups(): Promise<string[]> {
    return (await this.#files.ask({ action: 'list', path: layout.SETUPS })).split('\n').filter(Boolean);
  }

  async removeSetup(key: string): Promise<void> {
    await this.#files.ask({ action: 'remove', path: `${layout.SETUPS}/${key}` });
  }

  /** Docker's API does not tell how full its disk is, but the gateway's volume is on it. */
  async readDiskSpace(): Promise<DiskSpace> {
    return JSON.parse(await this.#files.ask({ action: 'space', path: layout.GATEWAY_STATE })) as DiskSpace;
  }

  async ensureRunning(): Promise<void> {
    await (this.#ensuring ??= this.#ensure().finally(() => (this.#ensuring = undefined)));
  }

  /** Removes other versions' runtime volumes. Docker refuses while a container still mounts one. */
  async removeOldRuntimes(seconds: number): Promise<void> {
    const { docker } = this.engine;
    const { Volumes } = await docker.listVolumes({ filters: installFilter(this.engine) });
    for (const { Name, CreatedAt } of Volumes as (Docker.VolumeInspectInfo & { CreatedAt: string })[]) {
      const isOther = Name.startsWith(resourceName(this.engine, 'runtime-')) && !Name.endsWith(this.#version);
      if (isOther && Date.now() - Date.parse(CreatedAt) > seconds * 1000) {
        await docker.getVolume(Name).remove().catch(ignore(CONFLICT, NOT_FOUND));
      }
    }
  }

  /** The fallback, an archive, is slow, but reaches a gateway that is stopped or of an older version. */
  async #read(path: string): Promise<string> {
    return this.#files.ask({ action: 'read', path }).catch(async () => {
      const file = await download(this.#container, path, Infinity);
      return Buffer.isBuffer(file) ? file.toString() : '';
    });
  }

  async #write(path: string, value: unknown): Promise<void> {
    const file = { path, content: JSON.stringify(value) };
    await this.#files.ask({ action: 'write', ...file }).catch(async () => {
      await this.ensureRunning();
      await upload(this.#container, layout.GATEWAY_STATE, [file]);
    });
  }

  async #ensure(): Promise<void> {
    let found = await inspect(this.#container);
    // A worker upgrades the gateway only once, or workers of two versions would replace each other's for ever.
    if (found && found.Config.Labels[VERSION_LABEL] !== this.#version && !this.#upgraded) {
      await requireImage(this.engine.docker, CORE_IMAGE);
      await removeContainer(this.#container);
      found = undefined;
    }
    if (!found) await this.#create();
    if (!found || found.State.Status === 'created') await this.#fillVolumes();
    if (!found?.State.Running) await this.#start();
    this.#upgraded = true;
    if (found?.State.Restarting) {
      throw new Error(`The gateway keeps exiting: ${await readDiagnostics(this.#container)}`);
    }
  }

  async #start(): Promise<void> {
    try {
      await this.#container.start().catch(ignore(NOT_MODIFIED));
    } catch (error) {
      // The next try creates a new one.
      if (LEFTOVER_TASK.test(messageOf(error))) await removeContainer(this.#container);
      throw error;
    }
  }

  async #create(): Promise<void> {
    await requireImage(this.engine.docker, CORE_IMAGE);
    const plan = hardened({
      name: this.#container.id,
      image: CORE_IMAGE,
      // It passes buffers on and makes little garbage, so it needs no more room for that.
      command: ['node', '--max-semi-space-size=2', `${layout.RUNTIME}/gateway.js`],
      labels: { ...labels(this.engine), [VERSION_LABEL]: this.#version },
      limits: LIMITS,
      mounts: [
        this.runtimeMount('write'),
        this.socketMount('write'),
        this.#volume('grants', layout.GATEWAY_STATE, 'write'),
      ],
    });
    // It opens no port. The host's network lets it reach a local model, and needs no bridge.
    const network = (await traitsOf(this.engine.docker)).remapsUsers
      ? { NetworkMode: 'bridge', ExtraHosts: [`${DOCKERS_MACHINE_HOST}:host-gateway`] }
      : { NetworkMode: 'host' };
    await createContainer(this.engine.docker, {
      ...plan,
      Env: this.#runtime[layout.EXTRA_CA] ? [`NODE_EXTRA_CA_CERTS=${layout.EXTRA_CA}`] : [],
      HostConfig: {
        ...plan.HostConfig,
        ...network,
        RestartPolicy: { Name: 'unless-stopped' },
        LogConfig: { Type: 'json-file', Config: { 'max-size': '10m', 'max-file': '3' } },
      },
    });
  }

  async #fillVolumes(): Promise<void> {
    const folders = (...paths: string[]): Entry[] =>
      paths.map((path) => ({ path, owner: layout.SANDBOX_UID }));
    const files = Object.entries(this.#runtime).map(([path, content]) => ({ path, content }));
    await upload(this.#container, layout.RUNTIME, files);
    await upload(this.#container, layout.SOCKET_VOLUME, folders(join(layout.GATEWAY_SOCKET, '..')));
    await upload(this.#container, layout.GATEWAY_STATE, folders(...layout.STATE_FOLDERS));
  }

  #volume(name: string, target: string, access: 'read' | 'write'): Docker.MountSettings {
    return volume(resourceName(this.engine, name), target, access, labels(this.engine));
  }
}

function runtimeFiles(): Record<string, string> {
  const bundle = (name: string): string => readFileSync(join(PACKAGE_ROOT, 'dist/bundles', name), 'utf8');
  return {
    [`${layout.RUNTIME}/runner.sh`]: RUNNER_SCRIPT,
    [`${layout.RUNTIME}/runner.js`]: bundle('runner.js'),
    [`${layout.RUNTIME}/gateway.js`]: bundle('gateway.js'),
    [`${layout.RUNTIME}/file-access.js`]: bundle('file-access.js'),
    [`${layout.RUNTIME}/aws.js`]: bundle('aws.js'),
    [`${layout.RUNTIME}/google.js`]: bundle('google.js'),
    [layout.EXTRA_CA]: extraAuthorities(),
  };
}
