import { RunFault } from '../run/failure';
import { messageOf } from '../common/text';

/** As Node.js, git, Docker and Postgres say it. */
const NO_SPACE = /no space left on device|disk quota exceeded|out of diskspace/i;

export function isOutOfSpace(error: unknown): boolean {
  return NO_SPACE.test(messageOf(error));
}

export function engineDiskFull(): RunFault {
  return new RunFault('disk_full', "The Docker engine's disk is full");
}

export function workerDiskFull(): RunFault {
  return new RunFault('disk_full', "The disk of the worker's RUNTREE_HOME is full");
}

/** Turns a full disk in this process's own file operations into a run's fault. Returns other errors unchanged. */
export function blameOwnDisk(error: unknown): unknown {
  return error instanceof Error && 'syscall' in error && isOutOfSpace(error) ? workerDiskFull() : error;
}
