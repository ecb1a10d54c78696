import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Run } from '../../domain/run';
import type { RunTree } from '../../domain/tree';
import { ChangeCount } from '../diff/change-count';
import { RunDiff } from '../diff/run-diff';
import { formatCost } from '../format';
import { Commit } from '../run/commit';
import { Facts } from '../ui/facts';
import { StatusIcon } from '../ui/status';

/** What a person needs to judge `work`. Its cost and gates are those of `within`. */
export function Evidence({ work, within }: { work: Run; within: RunTree }): ReactNode {
  const gates = latestGates(within);
  return (
    <div className="min-w-0 space-y-4">
      <Facts
        layout="row"
        facts={{
          Commit: work.commit && <Commit id={work.commit} />,
          Changes: work.changes && <ChangeCount {...work.changes} />,
          Cost: formatCost(within),
          Gates:
            gates.length === 0 ? (
              'None has run'
            ) : (
              <ul className="flex flex-wrap gap-x-4">
                {gates.map((gate) => (
                  <li key={gate.id}>
                    <Link to={`/runs/${gate.id}`} className="flex items-center gap-1 hover:underline">
                      <StatusIcon status={gate.status} />
                      {gate.title}
                      {gate.commit !== work.commit && (
                        <span className="text-waiting">(on another commit)</span>
                      )}
                    </Link>
                  </li>
                ))}
              </ul>
            ),
        }}
      />
      <RunDiff run={work} />
    </div>
  );
}

/** The last attempt of each node counts. */
function latestGates(step: RunTree): RunTree[] {
  const latest = new Map(step.children.map((child) => [child.nodeId, child]));
  return step.kind === 'gate' ? [step] : [...latest.values()].flatMap(latestGates);
}
