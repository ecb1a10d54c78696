import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { nameOfBranch } from '../../domain/run/candidates';
import type { Candidate } from '../../domain/run/spec';
import type { RunTree } from '../../domain/run/tree';
import { PICK } from '../../domain/workflow/definition';
import { formatCost } from '../format';
import { FailureText } from '../run/failure-text';
import { Notice } from '../ui/notice';
import { Duration } from '../ui/time';
import { Evidence } from './evidence';
import { lastAttemptsIn } from './lineage';

/** The branches of `group` that can be picked, and what became of the others. */
export function Candidates({ candidates, group }: { candidates: Candidate[]; group: RunTree }): ReactNode {
  const failed = lastAttemptsIn(group).filter(
    ({ nodeId }) => nodeId !== PICK && !candidates.some(({ key }) => key === nodeId),
  );
  return (
    <>
      {failed.map((branch) => (
        <FailedBranch key={branch.id} branch={branch} />
      ))}
      <div className="grid auto-cols-[minmax(min(19rem,88%),1fr)] grid-flow-col gap-3 snap-x overflow-x-auto">
        {candidates.map(({ key, name = key, runId }) => {
          const run = group.children.find(({ id }) => id === runId);
          return (
            run && (
              <section key={key} aria-label={`Candidate ${key}`} className="snap-start space-y-3 card p-3">
                <h4 className="flex items-baseline justify-between gap-2">
                  <Link to={`/runs/${runId}`} className="truncate font-semibold hover:underline">
                    {name}
                  </Link>
                  <span className="text-xs whitespace-nowrap text-muted">
                    <Duration of={run} />
                  </span>
                </h4>
                <Evidence work={run} steps={[run]} cost={run} />
              </section>
            )
          );
        })}
      </div>
    </>
  );
}

function FailedBranch({ branch }: { branch: RunTree }): ReactNode {
  const cost = formatCost(branch, '');
  return (
    <Notice tone="waiting">
      <Link to={`/runs/${branch.id}`} className="link font-semibold">
        {nameOfBranch(branch) ?? branch.nodeId}
      </Link>{' '}
      {branch.status === 'cancelled' ? 'was cancelled' : 'failed'}
      {cost && ` (${cost})`}, so it cannot be picked. <FailureText message={branch.failure?.message ?? ''} />
    </Notice>
  );
}
