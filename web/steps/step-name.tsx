import type { ReactNode } from 'react';
import type { Run } from '../../domain/run/run';
import { Tag } from '../ui/tag';

/** An outcome, where it says more than the status does. */
export function outcomeOf({ status, outcome, failure }: Run): string | null {
  return failure?.code.replaceAll('_', ' ') ?? (outcome === status ? null : outcome);
}

/** What tells a step from others of the same name. */
export function itemOf({ input: { item } }: Run): string | undefined {
  return typeof item === 'string' || typeof item === 'number' ? String(item) : undefined;
}

export function StepName({ step }: { step: Run }): ReactNode {
  const item = itemOf(step);
  return (
    <>
      <span className="truncate" title={step.title}>
        {step.title}
        {item && <span className="ml-1.5 font-normal text-muted">{item}</span>}
      </span>
      {step.parentRunId && step.attempt > 1 && <Tag>#{step.attempt}</Tag>}
      {step.reusedFromRunId && <Tag>reused</Tag>}
    </>
  );
}
