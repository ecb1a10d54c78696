import { Send, Waypoints } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { counted } from '../../domain/common/text';
import type { Collector, CollectorTest } from '../../domain/trace/collector';
import { ActionButton } from '../ui/action-button';
import { Facts } from '../ui/facts';
import { Notice } from '../ui/notice';
import { Ago } from '../ui/time';
import { TraceLink } from './trace-link';

interface Props {
  title: string;
  note?: string;
  collector: Collector;
  test: () => Promise<CollectorTest>;
  /** Its actions. */
  children?: ReactNode;
}

export function CollectorCard({ title, note, collector, test, children }: Props): ReactNode {
  const { endpoint, lastSentAt, pendingRuns, lastError, rejectedSpans } = collector;
  const [sent, setSent] = useState<CollectorTest>();
  const sendTest = async (): Promise<void> => {
    setSent(undefined);
    const result = await test();
    if (result.error) throw new Error(result.error);
    setSent(result);
  };
  return (
    <section aria-label={title} className="card space-y-3 p-3">
      <div className="flex items-center">
        <Waypoints size={16} className="mr-2 shrink-0 text-muted" />
        <h2 className="mr-auto font-medium">{title}</h2>
        {children}
      </div>
      {note && <p className="text-muted">{note}</p>}
      <Facts
        layout="table"
        facts={{
          Endpoint: endpoint && <code className="font-mono text-xs">{endpoint}</code>,
          Headers: collector.headerNames.join(', '),
          'Trace URL': collector.traceUrl && <code className="font-mono text-xs">{collector.traceUrl}</code>,
          'Last sent': lastSentAt ? <Ago at={lastSentAt} /> : 'Never',
          Waiting: pendingRuns > 0 && counted(pendingRuns, 'run'),
          Rejected:
            rejectedSpans > 0 && `${counted(rejectedSpans, 'span')}. ${collector.lastRejection ?? ''}`,
        }}
      />
      {lastError && <Notice tone="failed">{lastError}. Spans are kept until it takes them.</Notice>}
      <div className="flex flex-wrap items-center gap-3">
        <ActionButton needs="viewer" icon={Send} action={sendTest}>
          Send a test span
        </ActionButton>
        <p aria-live="polite" className="text-muted">
          {sent && !lastError && (
            <>
              Sent the trace <TraceLink {...sent} />
            </>
          )}
        </p>
      </div>
    </section>
  );
}
