// Places nested boxes. Each level is laid out alone, and is then one large box to the level around it.
import {
  type EdgeLabel,
  Graph as DagreGraph,
  type GraphLabel,
  layout,
  type NodeLabel,
  type Point,
} from '@dagrejs/dagre';
import type { ReactNode } from 'react';
import type { Run } from '../../domain/run/run';
import type { ShownStatus } from '../../domain/run/shown-status';

export interface Box extends Pick<Run, 'id' | 'kind' | 'title'> {
  status?: ShownStatus;
  detail: ReactNode;
  inside?: Graph;
}

export interface Graph {
  boxes: Box[];
  arrows: { from: string; to: string; label: string }[];
}

export type Direction = 'LR' | 'TB';

interface Size {
  width: number;
  height: number;
}

export interface Layout extends Size {
  boxes: (Point & Size & { box: Box; depth: number })[];
  arrows: (Graph['arrows'][number] & { points: Point[]; labelAt: Point })[];
}

const BOX = { LR: { width: 148, height: 52 }, TB: { width: 172, height: 52 } };
const PADDING = 14;
const HEADING = 36;
const LABEL_CHARACTER = 6.5;

export function layOut({ boxes, arrows }: Graph, direction: Direction, depth = 0): Layout {
  const graph = new DagreGraph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: direction, nodesep: 16, ranksep: 36, edgesep: 16 });
  const insides = boxes.map(({ id, inside }) => {
    const inner = inside && layOut(inside, direction, depth + 1);
    graph.setNode(
      id,
      inner
        ? { width: inner.width + 2 * PADDING, height: inner.height + HEADING + PADDING }
        : { ...BOX[direction] },
    );
    return inner;
  });
  for (const { from, to, label } of arrows) {
    graph.setEdge(from, to, { width: label.length * LABEL_CHARACTER, height: label ? 16 : 0, labelpos: 'c' });
  }
  // Dagre's search for fewer crossings reverses parallel branches, which should keep their order.
  const targets = new Set(arrows.map(({ to }) => to));
  const hasBranches = boxes.filter(({ id }) => !targets.has(id)).length > 1;
  layout(graph, { disableOptimalOrderHeuristic: hasBranches });

  const { width = 0, height = 0 } = graph.graph();
  const placed: Layout = {
    width,
    height,
    boxes: [],
    arrows: arrows.map((arrow) => {
      const { points = [], x = 0, y = 0 } = graph.edge(arrow.from, arrow.to);
      return { ...arrow, points, labelAt: { x, y } };
    }),
  };
  for (const [index, box] of boxes.entries()) {
    const { x = 0, y = 0, width, height } = graph.node(box.id);
    const corner = { x: x - width / 2, y: y - height / 2 };
    const move = (point: Point): Point => ({
      x: point.x + corner.x + PADDING,
      y: point.y + corner.y + HEADING,
    });
    const inner = insides[index];
    placed.boxes.push(
      { box, depth, width, height, ...corner },
      ...(inner?.boxes ?? []).map((each) => ({ ...each, ...move(each) })),
    );
    placed.arrows.push(
      ...(inner?.arrows ?? []).map((each) => ({
        ...each,
        points: each.points.map(move),
        labelAt: move(each.labelAt),
      })),
    );
  }
  return placed;
}
