// A full disk shows as almost any other failure. This tells it from them.
import { blameOwnDisk, engineDiskFull, isOutOfSpace } from '../../domain/sandbox/disk';
import { type FailureCode, RunFault } from '../../domain/run/failure';
import type { ContainerExit } from '../../domain/sandbox/sandbox';
import { formatBytes } from '../../domain/common/text';
import { isDatabaseFull } from '../../store/database';
import { appendOnce, findLastEvent } from '../../store/events';
import { hoggedBytes, isDiskFull } from '../containers/disk';
import { sandboxOf, type WorkerContext } from '../context';

/** What a collector, a pull, a build or a service fails with. */
const SYMPTOMS: FailureCode[] = ['work_unreadable', 'image_missing', 'service_failed'];

/** The fault of a full disk, if that explains the error. Otherwise the error. */
export async function blameDisk({ engine }: WorkerContext, caught: unknown): Promise<unknown> {
  const error = blameOwnDisk(caught);
  if (!(error instanceof RunFault)) {
    return isOutOfSpace(error) && !isDatabaseFull(error) ? engineDiskFull() : error;
  }
  const isSymptom = SYMPTOMS.includes(error.failure.code);
  return isSymptom && (isOutOfSpace(error) || (await isDiskFull(engine))) ? engineDiskFull() : error;
}

/** A container that fails on a full disk, or whose log Docker could not write to the end, is no verdict on its work. */
export async function requireRoom(
  { db, engine }: WorkerContext,
  runId: string,
  { exitCode }: ContainerExit,
): Promise<void> {
  if (exitCode === 0 && (await findLastEvent(db, runId, 'exit'))) return;
  if (await isDiskFull(engine)) throw engineDiskFull();
}

/**
 * A sandbox that has filled the disk cannot wait for room, since every other run would wait with it. It first sheds
 * what is not its work. Returns whether it had to be removed even so.
 */
export async function evictIfHog(context: WorkerContext, runId: string): Promise<boolean> {
  const { db, engine } = context;
  const sandbox = sandboxOf(context, runId);
  const bytes = await hoggedBytes(engine, runId);
  if (!bytes) return false;
  const tell = (step: string, what: string): Promise<void> =>
    appendOnce(db, runId, step, [
      { type: 'error', text: `The sandbox took ${formatBytes(bytes)} of a full disk. ${what}` },
    ]);

  const hasShed = await sandbox.shed().then(
    () => true,
    () => false,
  );
  if (hasShed && !(await hoggedBytes(engine, runId))) {
    await tell('shed', 'Its home and its ignored files were removed to make room.');
    return false;
  }
  await tell('evicted', 'It was removed to make room, and its changes are lost.');
  await sandbox.remove();
  return true;
}
