import type { ReactNode } from 'react';
import { Virtuoso } from 'react-virtuoso';
import type { Run } from '../../domain/run/run';
import { shownStatus } from '../../domain/run/shown-status';
import { formatCost } from '../format';
import { FailureText } from '../run/failure-text';
import { StatusIcon } from '../ui/status';
import { Tag } from '../ui/tag';
import { Duration } from '../ui/time';

interface Props {
  step: Run;
  steps: Run[];
  onSelect: (id: string) => void;
}

/** Every visit and retry of the step's node. */
export function Attempts({ step, steps, onSelect }: Props): ReactNode {
  const attempts = steps.filter(
    ({ parentRunId, nodeId }) => parentRunId === step.parentRunId && nodeId === step.nodeId,
  );
  return (
    <Virtuoso
      role="group"
      aria-label="Attempts"
      className="flex-1"
      data={attempts}
      initialTopMostItemIndex={Math.max(attempts.indexOf(step) - 4, 0)}
      itemContent={(index, run) => (
        <button
          type="button"
          aria-current={run.id === step.id}
          onClick={() => onSelect(run.id)}
          className="w-full border-b px-4 py-2.5 text-left hover:bg-hover aria-[current=true]:bg-selected"
        >
          <span className="flex items-center gap-2">
            <StatusIcon status={shownStatus(run)} />
            <span className="font-medium">Attempt {run.attempt}</span>
            <Tag>{attempts[index - 1]?.visit === run.visit ? 'retry' : `visit ${run.visit}`}</Tag>
            <span className="ml-auto text-muted tabular-nums">
              <Duration of={run} />
              {run.totalCostUsd > 0 && ` · ${formatCost(run)}`}
            </span>
          </span>
          {run.failure && (
            <span className="mt-1 block pl-6 text-xs wrap-anywhere text-muted">
              <FailureText message={run.failure.message} />
            </span>
          )}
        </button>
      )}
    />
  );
}
