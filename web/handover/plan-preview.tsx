import { useQuery } from '@tanstack/react-query';
import { Eye } from 'lucide-react';
import { type ReactNode, use, useState } from 'react';
import { planInWords } from '../../domain/batch/plan-wording';
import type { BatchInput, BatchPlan } from '../../domain/batch/request';
import { counted } from '../../domain/common/text';
import { localZone } from '../../domain/common/wall-clock';
import { api } from '../data/api';
import { read } from '../data/queries';
import { FormErrors } from '../forms/errors';
import { RefusalNotice } from '../next-steps/refusal-notice';
import { Button } from '../ui/button';
import { Facts } from '../ui/facts';
import { Notice } from '../ui/notice';

/** The dry run. It asks the forge about every issue, so it waits to be asked for. */
export function PlanPreview({ request }: { request: BatchInput }): ReactNode {
  const { labels } = use(FormErrors);
  const current = JSON.stringify(request);
  const [asked, setAsked] = useState<string>();
  const { data, error, isFetching, refetch } = useQuery({
    ...read(['fixed', 'batch-preview', current], () => api.call('POST /batches/preview', request)),
    enabled: asked === current,
    gcTime: 0,
  });
  if (data) return <Plan plan={data} />;
  return (
    <div className="space-y-2">
      <Button icon={Eye} busy={isFetching} onClick={() => (error ? void refetch() : setAsked(current))}>
        Preview
      </Button>
      {error && (
        <div ref={bringIntoView}>
          <RefusalNotice error={error} labels={labels} tone="waiting" />
        </div>
      )}
    </div>
  );
}

function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

function Plan({ plan }: { plan: BatchPlan }): ReactNode {
  const { items, skipped, warnings } = plan;
  const names = new Map(
    [...items, ...skipped].map(({ key, issue }) => [key, issue?.number ? `#${issue.number}` : key]),
  );
  return (
    <section ref={bringIntoView} aria-label="Preview" className="space-y-3 rounded-lg border bg-sunken p-3">
      <h3 className="font-medium">
        {items.length > 0 ? `${counted(items.length, 'item')}, in this order` : 'Nothing to do'}
      </h3>
      <ol
        aria-label="Order"
        className="list-decimal space-y-1 pl-7 wrap-anywhere marker:text-muted empty:hidden"
      >
        {items.map(({ key, title, issue, needs }) => (
          <li key={key}>
            {issue?.number && `#${issue.number} `}
            {title}
            {needs.length > 0 && (
              <span className="text-muted"> · after {needs.map((need) => names.get(need)).join(', ')}</span>
            )}
          </li>
        ))}
      </ol>
      {skipped.length > 0 && (
        <Notice tone="waiting">
          <ul aria-label="Skipped" className="space-y-1">
            {skipped.map(({ key, title, issue, reason }) => (
              <li key={key}>
                <span className="font-medium">
                  Skipped: {issue?.number && `#${issue.number} `}
                  {title}.
                </span>{' '}
                {reason}
              </li>
            ))}
          </ul>
        </Notice>
      )}
      {warnings.map((warning) => (
        <Notice key={warning} tone="waiting">
          {warning}
        </Notice>
      ))}
      <div className="whitespace-pre-line">
        <Facts layout="table" facts={planInWords(plan, localZone())} />
      </div>
    </section>
  );
}
