import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { RunTree } from '../../domain/run/tree';
import { StatusIcon } from '../ui/status';
import { useLeaves } from './use-leaves';

/** The gates among and below `steps`, which have all finished. */
export function Gates({ steps, commit }: { steps: RunTree[]; commit: string | null }): ReactNode {
  const { data, error } = useLeaves(steps);
  const gates = data?.filter(({ kind }) => kind === 'gate');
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
