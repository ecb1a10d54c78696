import Docker from 'dockerode';
import { awakeTimeout } from '../../domain/awake-time';

/** One install's part of a Docker engine. */
export interface Engine {
  docker: Docker;
  installId: string;
}

export const INSTALL_LABEL = 'runtree.install';
export const RUN_LABEL = 'runtree.run';

const PING_TIMEOUT_MS = 3000;

export function connectDocker(host: string | undefined): Docker {
  // dockerode reads DOCKER_HOST itself, with its TLS settings, and otherwise finds the usual sockets.
  return new Docker(host?.startsWith('unix://') ? { socketPath: host.slice('unix://'.length) } : undefined);
}

export async function dockerAnswers(docker: Docker): Promise<boolean> {
  // Not ping, which cannot be given a time limit.
  return docker.listContainers({ limit: 1, abortSignal: awakeTimeout(PING_TIMEOUT_MS) }).then(
    () => true,
    () => false,
  );
}

/** Null if it does not answer. Cloned machines share their id, and so do older engines on one machine. */
export async function identityOf(docker: Docker): Promise<string | null> {
  if (!(await dockerAnswers(docker))) return null;
  const { ID, Name, DockerRootDir } = (await docker.info()) as Record<
    'ID' | 'Name' | 'DockerRootDir',
    string
  >;
  return `${ID} ${Name} ${DockerRootDir}`;
}

export function resourceName({ installId }: Engine, name: string): string {
  return `runtree-${installId}-${name}`;
}

export function labels({ installId }: Engine, runId?: string): Record<string, string> {
  return { [INSTALL_LABEL]: installId, ...(runId && { [RUN_LABEL]: runId }) };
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
