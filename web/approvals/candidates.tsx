import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Candidate } from '../../domain/run/spec';
import { shorten } from '../../domain/common/text';
import { flatten, type RunTree } from '../../domain/run/tree';
import { itemOf } from '../steps/step-name';
import { Duration } from '../ui/time';
import { Evidence } from './evidence';

const MAX_NAME_LENGTH = 24;

/** Names by key. A branch of `each` has only a number for a key, so it is named after its item if the items differ. */
export function namesOf(candidates: Candidate[], tree?: RunTree): Map<string, string> {
  const steps = tree ? flatten(tree) : [];
  const items = candidates.map(({ key, runId }): [string, string] => {
    const run = steps.find(({ id }) => id === runId);
    return [key, shorten((run && itemOf(run)) ?? key, MAX_NAME_LENGTH)];
  });
  const areDistinct = new Set(items.map(([, item]) => item)).size === items.length;
  return new Map(areDistinct ? items : items.map(([key]) => [key, key]));
}

export function Candidates({ candidates, tree }: { candidates: Candidate[]; tree: RunTree }): ReactNode {
  const steps = flatten(tree);
  const names = namesOf(candidates, tree);
  return (
    <div className="grid auto-cols-[minmax(min(19rem,88%),1fr)] grid-flow-col gap-3 snap-x overflow-x-auto">
      {candidates.map(({ key, runId }) => {
        const run = steps.find(({ id }) => id === runId);
        return (
          run && (
            <section key={key} aria-label={`Candidate ${key}`} className="snap-start space-y-3 card p-3">
              <h4 className="flex items-baseline justify-between gap-2">
                <Link to={`/runs/${runId}`} className="truncate font-semibold hover:underline">
                  {names.get(key)}
                </Link>
                <span className="text-xs whitespace-nowrap text-muted">
                  <Duration of={run} />
                </span>
              </h4>
              <Evidence work={run} steps={[run]} costOf={run} />
            </section>
          )
        );
      })}
    </div>
  );
}
