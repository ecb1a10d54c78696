// A disk that is full in spite of the limits: something else has filled it, or a run did between two looks.
import { promisify } from 'node:util';
import type Docker from 'dockerode';
import { isOutOfSpace } from '../../domain/sandbox/disk';
import { type DiskSpace, MIN_FREE_BYTES } from '../../domain/sandbox/disk-space';
import type { Engine } from './engine';
import type { Gateway } from './gateway';

const MIN_FREE_FILES = 100;
/** A sandbox that takes more than this share of a full disk is taken to have filled it. */
const MAX_DISK_SHARE = 0.1;

interface VolumeSize {
  Name: string;
  UsageData: { Size: number };
}

/** False if it cannot be told. */
export async function isDiskFull(gateway: Gateway): Promise<boolean> {
  return gateway.readDiskSpace().then(isFull, isOutOfSpace);
}

/** The size of a run's volume, if the disk is full and the volume takes more than its share. */
export async function sizeIfOverDiskShare(
  { engine, gateway }: { engine: Engine; gateway: Gateway },
  volume: string | undefined,
): Promise<number | undefined> {
  const space = await gateway.readDiskSpace();
  if (!isFull(space)) return undefined;
  const size = (await volumeSizes(engine.docker)).find(({ Name }) => Name === volume)?.UsageData.Size ?? 0;
  return size > space.bytes * MAX_DISK_SHARE ? size : undefined;
}

/** Since API 1.52 the sizes are in `VolumeUsage`, and only with `verbose`, which dockerode's `df` cannot ask for. */
export async function volumeSizes(docker: Docker): Promise<VolumeSize[]> {
  const dial = promisify(docker.modem.dial.bind(docker.modem));
  const { Volumes, VolumeUsage } = (await dial({
    method: 'GET',
    path: '/system/df?',
    options: { type: 'volume', verbose: 1 },
    statusCodes: { 200: true, 500: 'server error' },
  })) as { Volumes?: VolumeSize[] | null; VolumeUsage?: { Items?: VolumeSize[] } };
  return VolumeUsage?.Items ?? Volumes ?? [];
}

function isFull({ freeBytes, files, freeFiles }: DiskSpace): boolean {
  return freeBytes < MIN_FREE_BYTES || (files > 0 && freeFiles < MIN_FREE_FILES);
}
