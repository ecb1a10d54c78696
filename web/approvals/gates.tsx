import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { RunTree } from '../../domain/run/tree';
import { api } from '../data/api';
import { StatusIcon } from '../ui/status';
import { lastAttemptsIn, nameOfLast } from './lineage';

/** The gates among and below `steps`, which have all finished. */
export function Gates({ steps, commit }: { steps: RunTree[]; commit: string | null }): ReactNode {
  const { data: gates, error } = useQuery({
    queryKey: ['fixed', 'gates', steps.map(({ id }) => id)],
    queryFn: async () => withoutRechecked(await gatesIn(steps)),
  });
  if (!gates) return error ? <span className="text-failed">Could not be read. {error.message}</span> : '…';
  if (gates.length === 0) return 'None has run';
  return (
    <ul className="flex flex-wrap gap-x-4">
      {gates.map((gate) => (
        <li key={gate.id}>
          <Link to={`/runs/${gate.id}`} className="flex items-center gap-1 hover:underline">
            <StatusIcon status={gate.status} />
            <span>
              {gate.title}
              {gate.commit !== commit && <span className="text-waiting"> (on another commit)</span>}
            </span>
          </Link>
        </li>
      ))}
    </ul>
  );
}

/** Leaves out a gate's earlier runs if the same gate was checked again later. */
function withoutRechecked(gates: RunTree[]): RunTree[] {
  const checkOf = ({ spec }: RunTree): string => JSON.stringify(spec);
  const rechecks = new Map(gates.filter(({ input }) => input.recheck).map((gate) => [checkOf(gate), gate]));
  return gates.filter((gate) => gate.createdAt >= (rechecks.get(checkOf(gate))?.createdAt ?? ''));
}

async function gatesIn(steps: RunTree[], above: RunTree[] = []): Promise<RunTree[]> {
  const gates = steps.map(async (step) => {
    const lineage = [...above, step];
    if (step.kind === 'gate') return [{ ...step, title: nameOfLast(lineage) }];
    // A replay copies a workflow node's result, without the steps below it.
    const original =
      step.kind === 'workflow' && step.reusedFromRunId
        ? await api.call('GET /runs/:id/tree', step.reusedFromRunId)
        : step;
    return gatesIn(lastAttemptsIn(original), lineage);
  });
  return (await Promise.all(gates)).flat();
}
