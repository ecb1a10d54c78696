import clsx from 'clsx';
import type { ReactNode } from 'react';
import { capitalize } from '../format';

interface Props {
  first: string;
  /** The classes of the other columns, by name. */
  columns: Record<string, string>;
  className?: string;
}

export function ColumnHeads({ first, columns, className }: Props): ReactNode {
  return (
    <div
      aria-hidden
      className={clsx('flex h-8 shrink-0 items-center gap-3 border-b gutter text-xs text-muted', className)}
    >
      <span className="flex-1">{first}</span>
      {Object.entries(columns).map(([name, classes]) => (
        <span key={name} className={classes}>
          {capitalize(name)}
        </span>
      ))}
    </div>
  );
}

export function Cells<Name extends string>({
  columns,
  cells,
}: {
  columns: Record<Name, string>;
  cells: Record<Name, ReactNode>;
}): ReactNode {
  return Object.entries<string>(columns).map(([name, classes]) => (
    <span key={name} className={clsx('shrink-0 text-muted tabular-nums', classes)}>
      {cells[name as Name]}
    </span>
  ));
}
