import type { ReactNode } from 'react';
import { ChangeCount } from '../diff/change-count';
import { formatCost } from '../format';
import { Kind } from '../ui/kind';
import { Duration } from '../ui/time';
import { StepList, type StepSelection } from './step-list';
import { outcomeOf } from './step-name';

const COLUMNS = {
  kind: 'w-28 shrink-0 @max-2xl:hidden',
  outcome: 'w-36 shrink-0 truncate @max-xl:hidden',
  changes: 'w-32 shrink-0 @max-4xl:hidden',
  duration: 'w-16 shrink-0 md:w-18 text-right tabular-nums',
  cost: 'mr-4 w-16 shrink-0 text-right tabular-nums md:w-20',
};

export function TreeView(selection: StepSelection): ReactNode {
  return (
    <>
      <div
        aria-hidden
        className="flex h-8 shrink-0 items-center overflow-hidden border-b text-xs text-muted [scrollbar-gutter:stable]"
      >
        <span className="flex-1 gutter">Step</span>
        {Object.entries(COLUMNS).map(([name, classes]) => (
          <span key={name} className={`capitalize ${classes}`}>
            {name}
          </span>
        ))}
      </div>
      <StepList {...selection} nameClass="flex-1">
        {(step) => (
          <div className="flex text-muted">
            <span className={COLUMNS.kind}>
              <Kind kind={step.kind} />
            </span>
            <span className={COLUMNS.outcome}>{outcomeOf(step) ?? step.status}</span>
            <span className={COLUMNS.changes}>
              {step.changes && step.changes.files > 0 && <ChangeCount {...step.changes} />}
            </span>
            <span className={COLUMNS.duration}>
              <Duration of={step} />
            </span>
            <span className={COLUMNS.cost}>{formatCost(step)}</span>
          </div>
        )}
      </StepList>
    </>
  );
}
