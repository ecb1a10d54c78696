import type { ReactNode } from 'react';
import { itemOf, nameOfOutcome } from '../../domain/run/candidates';
import type { Run } from '../../domain/run/run';
import { shownStatus } from '../../domain/run/shown-status';
import { Tag } from '../ui/tag';

/** An outcome, where it says more than the status does. */
export function outcomeOf(run: Run): string | null {
  if (shownStatus(run) === 'expected') return 'fails, as it should';
  return run.failure?.code.replaceAll('_', ' ') ?? (run.outcome === run.status ? null : nameOfOutcome(run));
}

export function StepName({ step }: { step: Run }): ReactNode {
  const item = itemOf(step);
  return (
    <>
      {/* The title is cut first, since only the item tells one branch from another. */}
      <span className="flex min-w-0 gap-1.5" title={[step.title, item].join(' ').trim()}>
        <span className="truncate">{step.title}</span>
        {item && <span className="max-w-40 shrink-0 truncate font-normal text-muted">{item}</span>}
      </span>
      {step.parentRunId && step.attempt > 1 && <Tag>#{step.attempt}</Tag>}
      {step.reusedFromRunId && <Tag>reused</Tag>}
    </>
  );
}
