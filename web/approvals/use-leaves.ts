import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { RunTree } from '../../domain/run/tree';
import { api } from '../data/api';
import { lastAttemptsIn, nameOfLast } from './lineage';

/** The agents and gates among and below `steps`, which have all finished. Each is titled with the branches that it is in. */
export function useLeaves(steps: RunTree[]): UseQueryResult<RunTree[]> {
  return useQuery({
    queryKey: ['fixed', 'leaves', steps.map(({ id }) => id)],
    queryFn: async () => withoutRechecked(await leavesIn(steps)),
  });
}

/** Leaves out a gate's earlier runs if the same gate was checked again later. */
function withoutRechecked(runs: RunTree[]): RunTree[] {
  const checkOf = ({ spec }: RunTree): string => JSON.stringify(spec);
  const rechecks = new Map(runs.filter(({ input }) => input.recheck).map((gate) => [checkOf(gate), gate]));
  return runs.filter((run) => run.createdAt >= (rechecks.get(checkOf(run))?.createdAt ?? ''));
}

async function leavesIn(steps: RunTree[], above: RunTree[] = []): Promise<RunTree[]> {
  const leaves = steps.map(async (step) => {
    const lineage = [...above, step];
    if (step.kind === 'gate' || step.kind === 'agent') return [{ ...step, title: nameOfLast(lineage) }];
    // A replay copies a workflow node's result, without the steps below it.
    const original =
      step.kind === 'workflow' && step.reusedFromRunId
        ? await api.call('GET /runs/:id/tree', step.reusedFromRunId)
        : step;
    return leavesIn(lastAttemptsIn(original), lineage);
  });
  return (await Promise.all(leaves)).flat();
}
