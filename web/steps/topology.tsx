import { type ReactNode, useMemo } from 'react';
import { itemOf } from '../../domain/run/candidates';
import { shownStatus } from '../../domain/run/shown-status';
import type { RunTree } from '../../domain/run/tree';
import { formatCost } from '../format';
import { GraphCanvas } from '../graph/graph-canvas';
import type { Graph } from '../graph/layout';
import { Duration } from '../ui/time';
import type { StepSelection } from './step-list';

/** The steps that ran, with an arrow from each to those that it led to. */
export function Topology({ tree, selectedId, onSelect }: StepSelection): ReactNode {
  const graph = useMemo(() => graphOf(tree.children.length > 0 ? tree.children : [tree]), [tree]);
  return <GraphCanvas graph={graph} direction="LR" selectedId={selectedId} onSelect={onSelect} />;
}

function graphOf(steps: RunTree[]): Graph {
  const outcomes = new Map(steps.map(({ id, outcome }) => [id, outcome === 'succeeded' ? null : outcome]));
  return {
    boxes: steps.map((step) => ({
      id: step.id,
      kind: step.kind,
      status: shownStatus(step),
      title: [itemOf(step) ?? step.title, step.attempt > 1 && `#${step.attempt}`].filter(Boolean).join(' '),
      detail: (
        <>
          <Duration of={step} />
          {step.totalCostUsd > 0 && ` · ${formatCost(step)}`}
        </>
      ),
      inside: step.children.length > 0 ? graphOf(step.children) : undefined,
    })),
    arrows: steps.flatMap(({ id, follows }) =>
      follows.map((from) => ({ from, to: id, label: outcomes.get(from) ?? '' })),
    ),
  };
}
