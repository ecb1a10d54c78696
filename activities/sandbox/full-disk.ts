// A full disk shows as almost any other failure. These functions recognise it.
import { succeeds } from '../../domain/common/succeeds';
import { blameOwnDisk, engineDiskFull, isOutOfSpace } from '../../domain/sandbox/disk';
import { isDiskStop } from '../../domain/sandbox/disk-space';
import { type FailureCode, RunFault } from '../../domain/run/failure';
import type { Turn } from '../../domain/run/turn';
import type { ContainerExit } from '../../domain/sandbox/sandbox';
import { formatBytes } from '../../domain/common/text';
import { isDatabaseFull } from '../../store/database';
import { appendOnce, readSandboxFacts } from '../../store/events';
import { sizeIfOverDiskShare, isDiskFull } from '../containers/disk';
import { sandboxOf, type WorkerContext } from '../context';

/** What a collector, a pull, a build or a service fails with on a full disk. */
const SYMPTOMS: FailureCode[] = ['work_unreadable', 'image_missing', 'service_failed'];

/** The fault of a full disk, if that explains the error. Otherwise the error. */
export async function blameDisk({ gateway }: WorkerContext, caught: unknown): Promise<unknown> {
  const error = blameOwnDisk(caught);
  if (!(error instanceof RunFault)) {
    return isOutOfSpace(error) && !isDatabaseFull(error) ? engineDiskFull() : error;
  }
  const isSymptom = SYMPTOMS.includes(error.failure.code);
  return isSymptom && (isOutOfSpace(error) || (await isDiskFull(gateway))) ? engineDiskFull() : error;
}

/** Throws if the disk is full and the container failed or its log lacks its end, since the work may not be to blame. */
export async function requireRoom(
  { db, gateway }: WorkerContext,
  runId: string,
  { exitCode }: ContainerExit,
): Promise<void> {
  const { runnerExit } = await readSandboxFacts(db, runId);
  if (runnerExit && (exitCode === 0 || isDiskStop(runnerExit))) return;
  if (await isDiskFull(gateway)) throw engineDiskFull();
}

/**
 * A sandbox that has filled the disk cannot wait for room, since every other run would wait with it. Files that
 * are not its work are deleted first. Returns whether it had to be removed even so.
 */
export async function removeIfOverDiskShare(context: WorkerContext, turn: Turn): Promise<boolean> {
  const { db } = context;
  const sandbox = sandboxOf(context, turn);
  const volume = await sandbox.volumeName();
  if (!volume) return false;
  const bytes = await sizeIfOverDiskShare(context, volume);
  if (!bytes) return false;
  const tell = (step: string, what: string): Promise<void> =>
    appendOnce(db, turn.id, step, [
      { type: 'error', text: `The sandbox took ${formatBytes(bytes)} of a full disk. ${what}` },
    ]);

  const hasFreed = await succeeds(sandbox.freeDiskSpace());
  if (hasFreed && !(await sizeIfOverDiskShare(context, volume))) {
    await tell(
      'shed',
      'Its home, its ignored files and any new files too large to keep were removed to make room.',
    );
    return false;
  }
  await tell('evicted', 'It was removed to make room, and its changes are lost.');
  await sandbox.remove();
  return true;
}
