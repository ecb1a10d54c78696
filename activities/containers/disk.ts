// Docker's API does not tell how full its disk is, so the gateway's container is asked, whose volume is on it.
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import type Docker from 'dockerode';
import { awakeTimeout } from '../../domain/common/awake-time';
import { isOutOfSpace } from '../../domain/sandbox/disk';
import { MB } from '../../domain/common/text';
import { GATEWAY_STATE } from '../../images/layout';
import { type Engine, resourceName } from './engine';
import { unwrap } from './log';

/** Not zero, since a write that fails on a full disk leaves a little room. */
const MIN_FREE_BYTES = 16 * MB;
const MIN_FREE_FILES = 100;
const PROBE_TIMEOUT_MS = 5000;
/** A sandbox that takes more than this share of a full disk is taken to have filled it. */
const MAX_DISK_SHARE = 0.1;

interface Disk {
  bytes: number;
  /** For a sandbox's user. Root often has a reserve, so Docker itself may notice nothing. */
  isFull: boolean;
}

interface VolumeSize {
  Name: string;
  UsageData: { Size: number };
}

/** False if it cannot be told. */
export async function isDiskFull(engine: Engine): Promise<boolean> {
  return readDisk(engine).then(({ isFull }) => isFull, isOutOfSpace);
}

/** The size of a run's volume, if the disk is full and the volume takes more than its share. */
export async function sizeIfOverDiskShare(engine: Engine, sandboxId: string): Promise<number | undefined> {
  const disk = await readDisk(engine);
  if (!disk.isFull) return undefined;
  const volumes = await volumeSizes(engine.docker);
  const size = volumes.find(({ Name }) => Name === resourceName(engine, sandboxId))?.UsageData.Size ?? 0;
  return size > disk.bytes * MAX_DISK_SHARE ? size : undefined;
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

async function readDisk(engine: Engine): Promise<Disk> {
  const abortSignal = awakeTimeout(PROBE_TIMEOUT_MS);
  const exec = await engine.docker.getContainer(resourceName(engine, 'gateway')).exec({
    Cmd: ['stat', '--file-system', '--format=%S %b %a %c %d', GATEWAY_STATE],
    AttachStdout: true,
    abortSignal,
  });
  let answer = '';
  for await (const payloads of unwrap([await buffer(await exec.start({ abortSignal }))])) {
    answer += payloads.join('');
  }
  const figures = /^(\d+) (\d+) (\d+) (\d+) (\d+)$/m.exec(answer)?.slice(1).map(Number);
  if (!figures) throw new Error(`The engine's disk could not be measured: ${answer}`);

  const [blockBytes = 0, blocks = 0, freeBlocks = 0, files = 0, freeFiles = 0] = figures;
  // Some file systems set no limit on files, and say so with zeros.
  const lacksFiles = files > 0 && freeFiles < MIN_FREE_FILES;
  return { bytes: blocks * blockBytes, isFull: freeBlocks * blockBytes < MIN_FREE_BYTES || lacksFiles };
}
