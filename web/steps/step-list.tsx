import clsx from 'clsx';
import { type KeyboardEvent, type ReactNode, useMemo, useRef, useState } from 'react';
import { Virtuoso, type VirtuosoHandle } from 'react-virtuoso';
import { shownStatus } from '../../domain/run/shown-status';
import type { RunTree } from '../../domain/run/tree';
import { Chevron } from '../ui/chevron';
import { StatusIcon } from '../ui/status';
import { useToggles } from '../ui/use-toggles';
import { rowsOf, type StepRow } from './rows';
import { StepName } from './step-name';

const ROW_HEIGHT = 32;

export interface StepSelection {
  tree: RunTree;
  selectedId?: string;
  onSelect: (id?: string) => void;
}

interface Props extends StepSelection {
  rowClass?: string;
  nameClass: string;
  /** The rest of a step's row. */
  children: (step: RunTree) => ReactNode;
}

/** The rows of the tree and of the waterfall. Arrow keys move, open and close. */
export function StepList({ tree, selectedId, onSelect, rowClass, nameClass, children }: Props): ReactNode {
  const list = useRef<VirtuosoHandle>(null);
  const [closed, toggle] = useToggles<string>();
  const rows = useMemo(() => rowsOf(tree, closed), [tree, closed]);
  const at = rows.findIndex(({ step }) => step.id === selectedId);
  const [firstShown] = useState(Math.max(at - 8, 0));

  const moveTo = (index: number): void => {
    if (!rows[index]) return;
    onSelect(rows[index].step.id);
    list.current?.scrollIntoView({ index });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const { step, isOpen } = rows[at] ?? {};
    const actions: Record<string, () => void> = {
      ArrowDown: () => moveTo(at + 1),
      ArrowUp: () => moveTo(at - 1),
      Home: () => moveTo(0),
      End: () => moveTo(rows.length - 1),
      ArrowRight: () => (step && isOpen === false ? toggle(step.id) : moveTo(at + 1)),
      ArrowLeft: () =>
        step && isOpen ? toggle(step.id) : moveTo(rows.findIndex((row) => row.step.id === step?.parentRunId)),
    };
    if (!actions[event.key] || event.altKey) return;
    event.preventDefault();
    actions[event.key]?.();
  };

  return (
    <div className="relative min-h-0 flex-1">
      <Virtuoso
        ref={list}
        role="tree"
        aria-label="Steps"
        aria-activedescendant={at < 0 ? undefined : `step-${selectedId ?? ''}`}
        onKeyDown={onKeyDown}
        className="absolute! inset-0 overflow-x-hidden [scrollbar-gutter:stable]"
        data={rows}
        defaultItemHeight={ROW_HEIGHT}
        increaseViewportBy={200}
        initialTopMostItemIndex={firstShown}
        computeItemKey={(_, { step }) => step.id}
        itemContent={(index, row) => (
          <div
            id={`step-${row.step.id}`}
            role="treeitem"
            aria-level={row.depth + 1}
            aria-expanded={row.isOpen}
            aria-selected={index === at}
            onClick={() => onSelect(row.step.id)}
            className={clsx(
              'flex h-8 cursor-pointer items-center hover:bg-hover/60 aria-selected:bg-selected',
              rowClass,
            )}
          >
            <NameCell {...row} className={nameClass} onToggle={() => toggle(row.step.id)} />
            {children(row.step)}
          </div>
        )}
      />
    </div>
  );
}

function NameCell({
  step,
  depth,
  isOpen,
  className,
  onToggle,
}: StepRow & { className: string; onToggle: () => void }): ReactNode {
  return (
    <div className={clsx('flex h-full min-w-0 items-center overflow-hidden pr-2 pl-1 md:pl-3', className)}>
      {Array.from({ length: depth }, (_, level) => (
        <span key={level} className="ml-2.5 h-full w-1.5 shrink-0 border-l" />
      ))}
      <span
        onClick={(event) => {
          if (isOpen === undefined) return;
          event.stopPropagation();
          onToggle();
        }}
        className="grid h-full w-5 shrink-0 place-items-center"
      >
        {isOpen !== undefined && <Chevron open={isOpen} />}
      </span>
      <span className={clsx('flex min-w-0 items-center gap-1.5', isOpen !== undefined && 'font-medium')}>
        <StatusIcon status={shownStatus(step)} />
        <StepName step={step} />
      </span>
    </div>
  );
}
