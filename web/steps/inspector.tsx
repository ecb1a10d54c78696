import { ArrowUpRight, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { shownStatus } from '../../domain/run/shown-status';
import type { RunTree } from '../../domain/run/tree';
import { EventFeed } from '../events/event-feed';
import { FollowUpButton } from '../run/follow-up-button';
import { ReplayButton } from '../run/replay-button';
import { RunInput } from '../run/run-input';
import { Button, LinkButton } from '../ui/button';
import { Segmented } from '../ui/segmented';
import { StatusIcon } from '../ui/status';
import { oneOf, useUrlState } from '../ui/use-url-state';
import { Attempts } from './attempts';
import { StepName } from './step-name';
import { StepOutput } from './step-output';

const PANES = ['output', 'input', 'logs', 'attempts'] as const;

interface Props {
  step: RunTree;
  steps: RunTree[];
  onSelect: (id?: string) => void;
}

export function Inspector({ step, steps, onSelect }: Props): ReactNode {
  const [params, setParams] = useUrlState();
  const pane = oneOf(PANES, params.pane);
  return (
    <aside
      aria-label="Step inspector"
      className="z-20 flex flex-col bg-surface max-lg:absolute max-lg:inset-0 lg:w-[38%] lg:max-w-2xl lg:min-w-96 lg:border-l"
    >
      <div className="flex items-center pt-2 pr-2 pl-4">
        <h2 className="mr-auto flex min-w-0 items-center gap-2 text-[15px] font-semibold">
          <StatusIcon status={shownStatus(step)} />
          <StepName step={step} />
        </h2>
        {step.parentRunId && !step.input.row && <ReplayButton run={step} tone="quiet" />}
        <LinkButton tone="quiet" icon={ArrowUpRight} title="Open this run" to={`/runs/${step.id}`} />
        <Button tone="quiet" icon={X} title="Close the inspector" onClick={() => onSelect()} />
      </div>
      <div className="flex flex-wrap justify-between gap-2 border-b py-2 pr-2 pl-4">
        <Segmented label="Pane" options={PANES} value={pane} onChange={(next) => setParams({ pane: next })} />
        <FollowUpButton run={step} tone="quiet" />
      </div>
      {pane === 'logs' && <EventFeed key={step.id} runId={step.reusedFromRunId ?? step.id} />}
      {pane === 'attempts' && <Attempts step={step} steps={steps} onSelect={onSelect} />}
      {(pane === 'output' || pane === 'input') && (
        <div key={step.id} tabIndex={0} className="min-h-0 flex-1 space-y-4 overflow-y-auto p-4">
          {pane === 'output' ? <StepOutput step={step} /> : <RunInput run={step} />}
        </div>
      )}
    </aside>
  );
}
