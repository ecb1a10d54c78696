import { BaseEdge, type Edge, type EdgeProps } from '@xyflow/react';
import { curveBasis, line } from 'd3-shape';
import type { ReactNode } from 'react';
import type { Layout } from './layout';

export type ArrowEdge = Edge<{ arrow: Layout['arrows'][number] }>;

const curve = line().curve(curveBasis);

/** Follows the layout's own route, which goes around the boxes in its way. */
export function ArrowView({ data, markerEnd }: EdgeProps<ArrowEdge>): ReactNode {
  if (!data) return null;
  const { points, label, labelAt } = data.arrow;
  return (
    <>
      <BaseEdge
        path={curve(points.map(({ x, y }) => [x, y])) ?? ''}
        markerEnd={markerEnd}
        interactionWidth={0}
      />
      <text
        {...labelAt}
        textAnchor="middle"
        dominantBaseline="central"
        className="fill-muted stroke-sunken stroke-6 text-[11px] [paint-order:stroke] [stroke-linejoin:round]"
      >
        {label}
      </text>
    </>
  );
}
