import { useQuery } from '@tanstack/react-query';
import { ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import type { BatchItem } from '../../domain/batch/batch';
import type { Run } from '../../domain/run/run';
import { DiffButton } from '../diff/diff-button';
import { LinkButton } from '../ui/button';
import { Loaded } from '../ui/states';
import { ItemActions } from './item-actions';
import { ItemStateBadge } from './item-state';
import { ItemSummary } from './item-summary';
import { batchQuery } from './queries';

/** In the batch's own order, so that no row moves under the pointer. */
export function ItemsView({ run: { id: batchId, spec } }: { run: Run }): ReactNode {
  const skipped = spec.type === 'batch' ? (spec.skipped ?? []) : [];
  return (
    <Loaded query={useQuery(batchQuery(batchId))}>
      {({ items }) => (
        <ul aria-label="Items" tabIndex={0} className="min-h-0 flex-1 overflow-y-auto">
          {items.map((item) => (
            <ItemRow key={item.key} batchId={batchId} item={item} />
          ))}
          {skipped.map(({ title, reason }, index) => (
            <li key={index} className="border-b py-2.5 gutter wrap-anywhere text-muted">
              Skipped: {title}. {reason}
            </li>
          ))}
        </ul>
      )}
    </Loaded>
  );
}

function ItemRow({ batchId, item }: { batchId: string; item: BatchItem }): ReactNode {
  const { title, state, runId } = item;
  return (
    <li aria-label={title} className="flex flex-wrap items-start gap-x-3 gap-y-1 border-b py-2.5 gutter">
      <span className="shrink-0 max-md:order-1 md:w-26">
        <ItemStateBadge state={state} />
      </span>
      <div className="min-w-0 flex-1 basis-40">
        <h2 className="leading-6 font-medium wrap-anywhere">{title}</h2>
        <ItemSummary item={item} />
      </div>
      <div className="flex flex-wrap max-lg:basis-full max-md:order-2 max-md:-ml-2.5 md:justify-end">
        <ItemActions batchId={batchId} item={item} />
        {['ready', 'published', 'landed'].includes(state) && <DiffButton work={item} />}
        {runId && (
          <LinkButton tone="quiet" icon={ScrollText} aria-label={`Steps of ${title}`} to={`/runs/${runId}`}>
            Steps
          </LinkButton>
        )}
      </div>
    </li>
  );
}
