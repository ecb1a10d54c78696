import type { RunRef } from '../domain/run/orchestration';
import type { Progress } from '../operations/runs/progress';
import type { NextStep } from '../operations/runs/settle';
import { enterNextNode } from '../operations/workflows/advance';
import type { WorkerContext } from './context';
import { isFirstTry } from './tries';

/**
 * Adds the next node to the result of a step in which a node has succeeded. Whatever goes wrong here is the parent's
 * to meet in a step of its own, so it is tried once and never fails the node.
 */
export async function withNextNode<Result extends NextStep | Progress>(
  context: WorkerContext,
  { sequenceId }: RunRef,
  result: Result,
): Promise<Result> {
  const hasSucceeded = typeof result === 'object' && 'finished' in result && result.finished === 'succeeded';
  if (!hasSucceeded || !sequenceId || !isFirstTry()) return result;
  const next = await enterNextNode(context, sequenceId).catch((err: unknown) =>
    context.log.debug({ runId: sequenceId, err }, 'The next node is left to its parent'),
  );
  return { ...result, next };
}
