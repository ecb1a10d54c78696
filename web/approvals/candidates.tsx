import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Candidate } from '../../domain/spec';
import { flatten, type RunTree } from '../../domain/tree';
import { itemOf } from '../steps/step-name';
import { Duration } from '../ui/time';
import { Evidence } from './evidence';

export function Candidates({ candidates, tree }: { candidates: Candidate[]; tree: RunTree }): ReactNode {
  const steps = new Map(flatten(tree).map((step) => [step.id, step]));
  return (
    <div className="grid auto-cols-[minmax(min(19rem,88%),1fr)] grid-flow-col gap-3 snap-x overflow-x-auto">
      {candidates.map(({ key, runId }) => {
        const run = steps.get(runId);
        return (
          run && (
            <section key={key} aria-label={`Candidate ${key}`} className="snap-start space-y-3 card p-3">
              <h3 className="flex items-baseline justify-between gap-2">
                <Link to={`/runs/${runId}`} className="truncate font-semibold hover:underline">
                  Candidate {key} <span className="font-normal text-muted">{itemOf(run)}</span>
                </Link>
                <span className="text-xs whitespace-nowrap text-muted">
                  <Duration of={run} />
                </span>
              </h3>
              <Evidence work={run} within={run} />
            </section>
          )
        );
      })}
    </div>
  );
}
