import { Workflow } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import type { WorkflowGraph } from '../../domain/workflow/graph';
import { GraphCanvas } from '../graph/graph-canvas';
import type { Graph } from '../graph/layout';
import { Empty } from '../ui/states';

export function DefinitionGraph({ graph, isStale }: { graph?: WorkflowGraph; isStale: boolean }): ReactNode {
  const drawn = useMemo(() => graph && drawingOf(graph), [graph]);
  return (
    <div className="relative flex min-h-0 flex-col bg-sunken max-lg:border-t lg:border-l">
      {drawn ? (
        <GraphCanvas graph={drawn} direction="TB" />
      ) : (
        <Empty icon={Workflow} title="The graph appears once the text is valid" />
      )}
      {drawn && isStale && (
        <p className="absolute top-3 right-3 card px-2 py-1 text-xs text-waiting">
          As it was before the errors
        </p>
      )}
    </div>
  );
}

/** Names are unique only within one body. */
function drawingOf({ nodes, edges }: WorkflowGraph, path = ''): Graph {
  return {
    boxes: nodes.map(({ name, kind, summary, body }) => ({
      id: `${path}/${name}`,
      kind,
      title: name,
      detail: summary,
      inside: body && drawingOf(body, `${path}/${name}`),
    })),
    arrows: edges.map(({ from, to, outcomes }) => ({
      from: `${path}/${from}`,
      to: `${path}/${to}`,
      label: outcomes.join(', ').replace(/^succeeded$/, ''),
    })),
  };
}
