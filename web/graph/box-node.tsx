import { Handle, type Node, type NodeProps, Position } from '@xyflow/react';
import clsx from 'clsx';
import type { ReactNode } from 'react';
import { KindIcon } from '../ui/kind';
import { StatusIcon } from '../ui/status';
import type { Box } from './layout';

export type BoxNode = Node<{ box: Box; isSelected: boolean; onSelect?: (id: string) => void }>;

export function BoxView({ data: { box, isSelected, onSelect } }: NodeProps<BoxNode>): ReactNode {
  const Face = onSelect ? 'button' : 'div';
  return (
    <div
      className={clsx(
        'size-full rounded-lg border',
        box.inside ? 'border-dashed bg-surface/50' : 'bg-surface shadow-xs',
        isSelected ? 'border-accent ring-2 ring-accent/25' : 'border-edge',
      )}
    >
      <Face
        onClick={() => onSelect?.(box.id)}
        className={clsx(
          'pointer-events-auto flex w-full rounded-lg px-3 text-left',
          box.inside ? 'h-9 items-center gap-2' : 'h-full flex-col justify-center',
        )}
      >
        <span className="flex max-w-full shrink-0 items-center gap-1.5 font-medium">
          {box.status ? <StatusIcon status={box.status} /> : <KindIcon kind={box.kind} />}
          <span className="truncate">{box.title}</span>
        </span>
        <span className="flex max-w-full min-w-0 items-center gap-1.5 text-xs text-muted">
          {box.status && !box.inside && <KindIcon kind={box.kind} />}
          <span className="truncate">{box.detail}</span>
        </span>
      </Face>
      <Handle type="target" position={Position.Left} className="invisible" />
      <Handle type="source" position={Position.Right} className="invisible" />
    </div>
  );
}
