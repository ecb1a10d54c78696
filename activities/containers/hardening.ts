import type Docker from 'dockerode';
import type { Limits } from '../../domain/sandbox/limits';
import { MB } from '../../domain/common/text';
import { AGENT_HOME, SANDBOX_UID } from '../../images/layout';

const CPU_PERIOD_MICROSECONDS = 100_000;

export interface ContainerPlan {
  name: string;
  image: string;
  command: string[];
  labels: Record<string, string>;
  limits: Pick<Limits, 'memoryMb' | 'cpus' | 'pids' | 'outputMb'>;
  mounts: Docker.MountSettings[];
  /** A container whose loopback this one shares. */
  loopbackOf?: string;
}

/** Every container that Runtree starts is made from this. */
export function hardened(plan: ContainerPlan): Docker.ContainerCreateOptions {
  const { name, image, command, labels, limits, mounts, loopbackOf } = plan;
  return {
    name,
    Image: image,
    Entrypoint: command,
    Cmd: [],
    User: `${SANDBOX_UID}:${SANDBOX_UID}`,
    WorkingDir: '/',
    Env: [`HOME=${AGENT_HOME}`, 'LANG=C.UTF-8'],
    Labels: labels,
    Healthcheck: { Test: ['NONE'] },
    HostConfig: {
      NetworkMode: loopbackOf ? `container:${loopbackOf}` : 'none',
      CapDrop: ['ALL'],
      SecurityOpt: ['no-new-privileges'],
      ReadonlyRootfs: true,
      Init: true,
      Memory: limits.memoryMb * MB,
      MemorySwap: limits.memoryMb * MB,
      // A quota, since Docker refuses a NanoCpus above what the machine has.
      CpuPeriod: CPU_PERIOD_MICROSECONDS,
      CpuQuota: Math.round(limits.cpus * CPU_PERIOD_MICROSECONDS),
      PidsLimit: limits.pids,
      // A core file would land in the checkout, and so in the diff.
      Ulimits: [{ Name: 'core', Soft: 0, Hard: 0 }],
      Tmpfs: { '/tmp': 'rw,exec,nosuid,nodev,mode=1777' },
      Mounts: mounts,
      // Rotation would move the log's start, from which cursors count. The driver's JSON can quadruple the log's size.
      LogConfig: {
        Type: 'json-file',
        Config: { 'max-size': `${8 * limits.outputMb + 256}m`, 'max-file': '1' },
      },
    },
  };
}

export function volume(
  name: string,
  target: string,
  access: 'read' | 'write',
  labels: Record<string, string>,
): Docker.MountSettings {
  const options = { NoCopy: true, Labels: labels } as Docker.MountSettings['VolumeOptions'];
  return {
    Type: 'volume',
    Source: name,
    Target: target,
    ReadOnly: access === 'read',
    VolumeOptions: options,
  };
}
