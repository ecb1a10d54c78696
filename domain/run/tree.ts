import { z } from 'zod';
import { Run } from './run';

const Timing = z.object({ queuedMs: z.int(), runningMs: z.int(), waitingMs: z.int() });

export type RunTree = Run & z.infer<typeof Timing> & { children: RunTree[] };

export const RunTree: z.ZodType<RunTree> = z
  .object({
    ...Run.shape,
    ...Timing.shape,
    children: z.array(z.any().meta({ $ref: '#/components/schemas/RunTree' })),
  })
  .meta({ id: 'RunTree' });

/** `waitedMs` is the time that the run has spent in the status `waiting`. */
export type TimedRun = Run & { waitedMs: number };

/** Nests runs, given in order of creation, under the first. */
export function buildTree([root, ...descendants]: [TimedRun, ...TimedRun[]], now: number): RunTree {
  const tree = leaf(root, now);
  const byId = new Map([[root.id, tree]]);
  for (const run of descendants) {
    const node = leaf(run, now);
    byId.set(run.id, node);
    if (run.parentRunId) byId.get(run.parentRunId)?.children.push(node);
  }
  return tree;
}

function leaf({ waitedMs, ...run }: TimedRun, now: number): RunTree {
  const end = run.finishedAt ? Date.parse(run.finishedAt) : now;
  const start = run.startedAt ? Date.parse(run.startedAt) : end;
  const activeMs = Math.max(end - start, 0);
  const waitingMs = Math.min(Math.round(waitedMs), activeMs);
  return {
    ...run,
    queuedMs: Math.max(start - Date.parse(run.createdAt), 0),
    runningMs: activeMs - waitingMs,
    waitingMs,
    children: [],
  };
}

export function flatten(tree: RunTree): RunTree[] {
  return [tree, ...tree.children.flatMap(flatten)];
}
