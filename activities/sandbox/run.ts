import { type Failure, RunFault } from '../../domain/run/failure';
import type { Turn } from '../../domain/run/turn';
import type { ContainerExit } from '../../domain/sandbox/sandbox';
import { finishRun, type Verdict } from '../../operations/runs/finish';
import type { RunObservation } from '../../operations/runs/types/type';
import { sandboxOf, type WorkerContext } from '../context';
import { collectCarriedBundle, collectWork } from './collect-work';
import { followSandbox, type OnEnd } from './follow';
import { blameDisk, requireRoom } from './full-disk';

/** With neither `isCollected` nor `lostWork`, the work has yet to be collected. */
export interface SandboxEnd {
  exit: ContainerExit;
  isCollected?: true;
  lostWork?: Failure;
}

export async function followToEnd(
  context: WorkerContext,
  turn: Turn,
  signal: AbortSignal,
  onEnd?: OnEnd,
): Promise<ContainerExit> {
  const exit = await followSandbox(context, turn, signal, onEnd);
  await requireRoom(context, turn.id, exit);
  return exit;
}

/** A small change is stored while Docker is still ending the container, and needs no download. */
export async function followAndCollect(
  context: WorkerContext,
  turn: Turn,
  signal: AbortSignal,
): Promise<SandboxEnd> {
  let collecting: Promise<void> | undefined;
  const exit = await followToEnd(context, turn, signal, (step, { bundle }) => {
    if (bundle !== undefined) collecting ??= collectCarriedBundle(step, bundle);
  }).finally(() => collecting);
  return { exit, ...(await tryToCollect(context, turn, signal)) };
}

/** Never throws, since the container's exit must reach the verdict whatever becomes of the work. */
async function tryToCollect(
  context: WorkerContext,
  turn: Turn,
  signal: AbortSignal,
): Promise<Omit<SandboxEnd, 'exit'>> {
  try {
    await collectWork(context, turn, signal);
    return { isCollected: true };
  } catch (caught) {
    const error = await blameDisk(context, caught);
    if (signal.aborted) return {};
    if (error instanceof RunFault) return { lostWork: error.failure };
    context.log.warn({ runId: turn.id, err: error }, 'A step of the run failed');
    return {};
  }
}

/** The token ends before the run does. The rest goes afterwards, so that no status waits for a large volume to be deleted. */
export async function judgeAndRemove(
  context: WorkerContext,
  turn: Turn,
  observed: RunObservation,
): Promise<Verdict> {
  const sandbox = sandboxOf(context, turn);
  await sandbox.tryToRevoke();
  const verdict = await finishRun(context, turn.id, observed);
  await sandbox.remove();
  return verdict;
}
