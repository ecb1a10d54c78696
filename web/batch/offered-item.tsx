import { type ReactNode, useId, useState } from 'react';
import type { BatchItem } from '../../domain/batch/batch';
import { Button } from '../ui/button';
import { Chevron } from '../ui/chevron';
import { SendBackButton } from './item-actions';
import { ItemStateBadge } from './item-state';
import { ItemSummary } from './item-summary';
import { ItemWork } from './item-work';

interface Props {
  batchId: string;
  item: BatchItem;
  isTicked: boolean;
  /** Undefined once the item cannot be ticked. */
  onToggle?: () => void;
}

export function OfferedItem({ batchId, item, isTicked, onToggle }: Props): ReactNode {
  const id = useId();
  const [isOpen, setOpen] = useState(false);
  const { title, state, runId } = item;
  const isReady = state === 'ready';
  return (
    <li aria-label={title} className="space-y-2 px-3 py-2.5">
      <div className="flex flex-wrap items-start gap-x-3">
        <input
          id={id}
          type="checkbox"
          checked={isTicked}
          disabled={!onToggle}
          onChange={onToggle}
          className="mt-1 size-4 shrink-0 accent-primary max-md:mt-0.5 max-md:size-5"
        />
        <div className="min-w-0 flex-1 basis-40">
          <label htmlFor={id} className="block leading-6 font-medium wrap-anywhere">
            {title}
          </label>
          <ItemSummary item={item} />
        </div>
        {!isReady && <ItemStateBadge state={state} />}
        {isReady && runId && (
          <div className="flex flex-wrap max-md:basis-full max-md:pl-5">
            <SendBackButton batchId={batchId} item={item} />
            <Button
              tone="quiet"
              aria-label={`Review ${title}`}
              aria-expanded={isOpen}
              onClick={() => setOpen(!isOpen)}
            >
              <Chevron open={isOpen} />
              Review
            </Button>
          </div>
        )}
      </div>
      {isOpen && isReady && runId && <ItemWork runId={runId} />}
    </li>
  );
}
