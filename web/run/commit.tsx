import type { ReactNode } from 'react';
import { diffRange, type Run } from '../../domain/run/run';
import { shortId } from '../format';

export function Commit({ id }: { id: string }): ReactNode {
  return (
    <code title={id} className="font-mono text-xs">
      {shortId(id)}
    </code>
  );
}

export function hasDiff(run: Run): boolean {
  const range = diffRange(run) ?? (run.followUpOfRunId && diffRange(run, { since: 'origin' }));
  return Boolean(range) && (run.finishedAt !== null || run.kind === 'human' || run.question !== null);
}
