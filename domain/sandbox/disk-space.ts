// How much of a disk runs may take. The runner, the gateway and the worker all apply these rules.
import type { StatsFs } from 'node:fs';

const MB = 1024 * 1024;
const GB = 1024 * MB;

export const DEFAULT_DISK_MB = 20 * 1024;

/** What a file counts as at least, so that a limit on bytes also limits the number of files. */
export const MIN_FILE_BYTES = 4096;

/** A disk with less is full. Not zero, since a write that fails on a full disk leaves a little room. */
export const MIN_FREE_BYTES = 16 * MB;

/** The reserve is a share of a small disk, and a fixed amount of a large one. */
const RESERVE = { share: 0.1, bytes: 2 * GB, files: 100_000 };

export interface DiskSpace {
  bytes: number;
  /** For a user other than root, who often has room of its own. */
  freeBytes: number;
  /** Zero where the file system sets no limit. */
  files: number;
  freeFiles: number;
}

export interface DiskUse {
  bytes: number;
  /** The largest files and folders, the largest first. */
  largest: { name: string; bytes: number }[];
}

export interface DiskStop {
  reason: 'disk_limit' | 'disk_full';
  detail: string;
}

export const DISK_RAN_SHORT: DiskStop = {
  reason: 'disk_full',
  detail: "The Docker engine's disk ran short, so the run was stopped",
};

export function spaceOf({ bsize, blocks, bavail, files, ffree }: StatsFs): DiskSpace {
  return { bytes: blocks * bsize, freeBytes: bavail * bsize, files, freeFiles: ffree };
}

export function reserveOf({ bytes, files }: DiskSpace): { bytes: number; files: number } {
  return {
    bytes: Math.min(bytes * RESERVE.share, RESERVE.bytes),
    files: Math.min(Math.ceil(files * RESERVE.share), RESERVE.files),
  };
}

/** Whether less than this share of the reserve is free. Short of all of it, an engine takes no runs. */
export function isShort(space: DiskSpace, share = 1): boolean {
  const { bytes, files } = reserveOf(space);
  return space.freeBytes < bytes * share || space.freeFiles < files * share;
}

/** In bytes, or fewer if the inodes will run out first. */
export function roomLeft({ freeBytes, files, freeFiles }: DiskSpace): number {
  return files > 0 ? Math.min(freeBytes, freeFiles * MIN_FILE_BYTES) : freeBytes;
}

/** As the reserve runs out, the largest runs stop first, which may spare the rest. What remains is for saving their work. */
export function reasonToStop(use: DiskUse, space: DiskSpace, limitMb: number): DiskStop | undefined {
  const largest = use.largest.map(({ name, bytes }) => `${name} (${formatSpace(bytes)})`).join(', ');
  const took = `took ${formatSpace(use.bytes)}`;
  const most = largest && `. The largest: ${largest}`;
  if (use.bytes > limitMb * MB) {
    return {
      reason: 'disk_limit',
      detail: `The sandbox's files ${took}, past its ${limitMb} MB of disk${most}`,
    };
  }
  if (!isShort(space, 1 / 2) || roomLeft(space) >= Math.max(use.bytes, MIN_FREE_BYTES)) return undefined;
  const ownPart = use.bytes > MIN_FREE_BYTES ? `. Its files ${took}${most}` : '';
  return { ...DISK_RAN_SHORT, detail: DISK_RAN_SHORT.detail + ownPart };
}

export function isDiskStop({ reason }: { reason: string }): boolean {
  return reason === 'disk_limit' || reason === 'disk_full';
}

export function formatSpace(bytes: number): string {
  return bytes < GB ? `${Math.round(bytes / MB)} MB` : `${Number((bytes / GB).toFixed(1))} GB`;
}
