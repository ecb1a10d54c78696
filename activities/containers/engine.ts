import Docker from 'dockerode';
import { awakeTimeout } from '../../domain/common/awake-time';
import { succeeds } from '../../domain/common/succeeds';
import type { Turn } from '../../domain/run/turn';

/** One install's part of a Docker engine. */
export interface Engine {
  docker: Docker;
  installId: string;
}

export const INSTALL_LABEL = 'runtree.install';
export const RUN_LABEL = 'runtree.run';
const TURN_LABEL = 'runtree.turn';
/** A warm sandbox has this in place of those two, with its first name as the value. */
export const WARM_LABEL = 'runtree.warm';

const PING_TIMEOUT_MS = 3000;

export function connectDocker(host: string | undefined): Docker {
  // dockerode reads DOCKER_HOST itself, with its TLS settings, and otherwise finds the usual sockets.
  return new Docker(host?.startsWith('unix://') ? { socketPath: host.slice('unix://'.length) } : undefined);
}

export async function dockerAnswers(docker: Docker): Promise<boolean> {
  // Not ping, which cannot be given a time limit.
  return succeeds(docker.listContainers({ limit: 1, abortSignal: awakeTimeout(PING_TIMEOUT_MS) }));
}

/** Null if the engine does not answer. Its id alone is not unique: cloned machines share it, and so do older engines on one machine. */
export async function identityOf(docker: Docker): Promise<string | null> {
  if (!(await dockerAnswers(docker))) return null;
  const info = (await docker.info()) as Info;
  // Podman makes up a new id for each call.
  return `${traitsIn(info).isPodman ? 'podman' : info.ID} ${info.Name} ${info.DockerRootDir}`;
}

interface Info extends Record<'ID' | 'Name' | 'DockerRootDir' | 'OperatingSystem', string> {
  SecurityOptions?: string[] | null;
  BuildahVersion?: string;
}

/** Where an engine differs from Docker on Linux. */
export interface Traits {
  isPodman: boolean;
  /** Its `host` network is that of a virtual machine. */
  isDesktop: boolean;
  /** With `userns-remap`, no container may use the `host` network. */
  remapsUsers: boolean;
}

const knownTraits = new WeakMap<Docker, Traits>();

export async function traitsOf(docker: Docker): Promise<Traits> {
  const traits = knownTraits.get(docker) ?? traitsIn((await docker.info()) as Info);
  knownTraits.set(docker, traits);
  return traits;
}

function traitsIn({ BuildahVersion, OperatingSystem, SecurityOptions }: Info): Traits {
  return {
    isPodman: BuildahVersion !== undefined,
    isDesktop: OperatingSystem.startsWith('Docker Desktop'),
    remapsUsers: SecurityOptions?.includes('name=userns') ?? false,
  };
}

export function resourceName({ installId }: Engine, name: string): string {
  return `runtree-${installId}-${name}`;
}

export function labels({ installId }: Engine, of?: Turn): Record<string, string> {
  return { [INSTALL_LABEL]: installId, ...(of && { [RUN_LABEL]: of.id, [TURN_LABEL]: String(of.turn) }) };
}

/** Release 0.1 labelled no turn. */
export function turnLabelled({ Labels }: { Labels: Record<string, string> }): Turn {
  return { id: Labels[RUN_LABEL] ?? '', turn: Number(Labels[TURN_LABEL] ?? 1) };
}

/** Whether it is a warm sandbox that does not have a run's name yet. */
export function isUnclaimed({ Labels, Names }: Docker.ContainerInfo): boolean {
  return WARM_LABEL in Labels && Names.includes(`/${Labels[WARM_LABEL]}`);
}

export function installFilter({ installId }: Engine, ...alsoLabelled: string[]): { label: string[] } {
  return { label: [`${INSTALL_LABEL}=${installId}`, ...alsoLabelled] };
}

export const NOT_MODIFIED = 304;
export const NOT_FOUND = 404;
export const CONFLICT = 409;

/** For `catch`: the Docker answers that only say that a step was done already, or has nothing to act on. */
export function ignore(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!statuses.includes((error as { statusCode?: number }).statusCode ?? 0)) throw error;
    return undefined;
  };
}

export async function inspect(container: Docker.Container): Promise<Docker.ContainerInspectInfo | undefined> {
  return container.inspect().catch(ignore(NOT_FOUND));
}

export async function removeContainer(container: Docker.Container): Promise<void> {
  await container.remove({ force: true, v: true }).catch(ignore(NOT_FOUND));
}
