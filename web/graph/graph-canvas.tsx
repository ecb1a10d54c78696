import { Background, MarkerType, Position, ReactFlow } from '@xyflow/react';
import { type ReactNode, useMemo } from 'react';
import { type ArrowEdge, ArrowView } from './arrow-edge';
import { type BoxNode, BoxView } from './box-node';
import { Camera, MIN_ZOOM } from './camera';
import { type Direction, type Graph, layOut } from './layout';

const NODE_TYPES = { box: BoxView };
const EDGE_TYPES = { arrow: ArrowView };
const ARROWHEAD = { type: MarkerType.ArrowClosed, color: 'var(--color-bar-idle)', width: 14, height: 14 };

interface Props {
  graph: Graph;
  direction: Direction;
  selectedId?: string;
  onSelect?: (id: string) => void;
}

export function GraphCanvas({ graph, direction, selectedId, onSelect }: Props): ReactNode {
  const layout = useMemo(() => layOut(graph, direction), [graph, direction]);
  const nodes = layout.boxes.map(({ box, x, y, width, height, depth }): BoxNode => ({
    id: box.id,
    type: 'box',
    position: { x, y },
    width,
    height,
    measured: { width, height },
    // With these known, a box out of view need not be drawn to be measured.
    handles: [
      { type: 'target', position: Position.Left, x: 0, y: 0 },
      { type: 'source', position: Position.Right, x: width, y: height },
    ],
    zIndex: box.inside ? depth - 100 : 1,
    data: { box, isSelected: box.id === selectedId, onSelect },
  }));
  const edges = layout.arrows.map((arrow): ArrowEdge => ({
    id: `${arrow.from} ${arrow.to}`,
    type: 'arrow',
    source: arrow.from,
    target: arrow.to,
    markerEnd: ARROWHEAD,
    data: { arrow },
  }));

  return (
    <div className="relative min-h-0 flex-1">
      <div className="absolute inset-0">
        <ReactFlow
          aria-label="Graph"
          nodes={nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          edgeTypes={EDGE_TYPES}
          minZoom={MIN_ZOOM}
          onlyRenderVisibleElements
          panOnScroll
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
        >
          <Background gap={18} />
          <Camera width={layout.width} height={layout.height} />
        </ReactFlow>
      </div>
    </div>
  );
}
