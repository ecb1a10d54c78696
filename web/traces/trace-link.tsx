import type { ReactNode } from 'react';
import type { RunTrace } from '../../domain/trace/collector';
import { shortId } from '../format';
import { ExternalLink } from '../ui/markdown';

/** Without a link the id is whole, so that it can be pasted into a search. */
export function TraceLink({ traceId, url }: Pick<RunTrace, 'traceId' | 'url'>): ReactNode {
  return (
    <code className="font-mono text-xs">
      {url ? (
        <ExternalLink href={url}>{shortId(traceId)}</ExternalLink>
      ) : (
        <span className="select-all">{traceId}</span>
      )}
    </code>
  );
}
