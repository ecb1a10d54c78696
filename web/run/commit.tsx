import type { ReactNode } from 'react';
import { diffRange, type Run } from '../../domain/run';
import { shortId } from '../format';

export function Commit({ id }: { id: string }): ReactNode {
  return (
    <code title={id} className="font-mono text-xs">
      {shortId(id)}
    </code>
  );
}

export function hasDiff(run: Run): boolean {
  return diffRange(run) !== undefined && (run.finishedAt !== null || run.kind === 'human');
}
