// Creating a container, on whichever engine serves Docker's API.
import type Docker from 'dockerode';
import type { EventDraft } from '../../domain/run/event';
import { RunFault } from '../../domain/run/failure';
import { messageOf } from '../../domain/common/text';
import { CONFLICT, ignore, traitsOf } from './engine';

/** Podman up to 5.8.0 answers a name conflict with a 500 and this text, not with a 409. */
const NAME_IN_USE = /name is already in use/;

/** Does nothing if there is one of that name. */
export async function createContainer(docker: Docker, plan: Docker.ContainerCreateOptions): Promise<void> {
  const { isPodman } = await traitsOf(docker);
  await docker.createContainer(isPodman ? await forPodman(docker, plan) : plan).catch((error: unknown) => {
    if (!NAME_IN_USE.test(messageOf(error))) ignore(CONFLICT)(error);
  });
}

/** Podman drops a mount's labels and `NoCopy`. So its volumes are made first, and mounted as binds, which take `nocopy`. */
async function forPodman(
  docker: Docker,
  plan: Docker.ContainerCreateOptions,
): Promise<Docker.ContainerCreateOptions> {
  const { Mounts = [], ...config } = plan.HostConfig ?? {};
  for (const { Source, VolumeOptions } of Mounts) {
    // Unless it is told an owner, it gives a new volume to the container's user, who could then replace root's files.
    await docker.createVolume({
      Name: Source,
      Labels: VolumeOptions?.Labels,
      DriverOpts: { o: 'uid=0,gid=0' },
    });
  }
  const Binds = Mounts.map(
    ({ Source, Target, ReadOnly }) => `${Source}:${Target}:${ReadOnly ? 'ro' : 'rw'},nocopy`,
  );
  return { ...plan, HostConfig: { ...config, Binds } };
}

/**
 * An engine that lacks a cgroup controller creates the container all the same, without that limit. An agent with
 * no limit on memory or processes could take the machine down. One with no limit on CPUs only slows it.
 */
export function checkLimits({ Memory, PidsLimit, CpuQuota }: Docker.HostConfig): EventDraft[] {
  const lacking = Object.entries({ memory: Memory, pids: PidsLimit }).flatMap(([name, limit]) =>
    (limit ?? 0) > 0 ? [] : name,
  );
  if (lacking.length > 0) {
    throw new RunFault(
      'docker_unavailable',
      `The Docker engine cannot limit a sandbox: it has no cgroup controller for ${lacking.join(' or ')}`,
      "Enable it in the kernel, or delegate it to a rootless engine's user. Then restart the task.",
    );
  }
  const text = 'The Docker engine has no cgroup controller for the CPU, so the limit on CPUs does not hold.';
  return CpuQuota ? [] : [{ type: 'notice', text }];
}
