import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { describeLeftAside } from '../../domain/run/left-aside';
import type { Run } from '../../domain/run/run';
import { api } from '../data/api';
import { queries } from '../data/queries';
import { shortId } from '../format';
import { Notice } from '../ui/notice';

/** Names the work that agents left outside a run's commit. */
export function LeftAsideNotice({ run }: { run: Pick<Run, 'id' | 'rootRunId'> }): ReactNode {
  const all = useQuery(queries.leftAside(run)).data ?? [];
  if (all.length === 0) return null;
  return (
    <Notice tone="waiting">
      <strong className="font-semibold">Left aside, and not in the diff</strong>
      <ul tabIndex={0} className="max-h-32 overflow-y-auto">
        {all.map((aside) => (
          <li key={`${aside.runId} ${aside.number}`}>
            {describeLeftAside(aside)}.{' '}
            {aside.changes.files > 0 && (
              <a
                href={api.urlOf('GET /runs/:id/diff', aside.runId, { aside: aside.number })}
                download={`${shortId(aside.runId)}-aside-${aside.number}.patch`}
                className="text-accent underline underline-offset-2"
              >
                Download its patch
              </a>
            )}
          </li>
        ))}
      </ul>
    </Notice>
  );
}
