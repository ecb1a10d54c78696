import { useQuery, type UseQueryOptions } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { findingsOf } from '../../domain/proof/findings';
import type { Receipt } from '../../domain/receipt/receipt';
import { CLAIM, linesOf } from '../../domain/receipt/wording';
import type { Run } from '../../domain/run/run';
import { api } from '../data/api';
import { read } from '../data/queries';
import { Markdown } from '../ui/markdown';
import { Loaded } from '../ui/states';
import { Findings } from './findings';

function receiptQuery({ id, rootRunId }: Run): UseQueryOptions<Receipt> {
  return read(['tree', rootRunId, id, 'receipt'], () => api.call('GET /runs/:id/receipt', id));
}

/** What Runtree found about the work, and apart from that what its agent says. */
export function FindingsAndClaim({ work }: { work: Run }): ReactNode {
  const query = useQuery(receiptQuery(work));
  const asked = work.spec.type === 'human' ? work.spec.message : null;
  return (
    <Loaded query={query}>
      {(receipt) => (
        <div className="@container">
          <div className="grid items-start gap-4 @3xl:auto-cols-fr @3xl:grid-flow-col">
            <Part title="What Runtree found">
              <Findings lines={linesOf(receipt)} />
            </Part>
            {receipt.claim && receipt.claim !== asked && (
              <Part title={CLAIM}>
                <blockquote
                  tabIndex={0}
                  className="max-h-56 overflow-y-auto rounded-lg border border-dashed bg-sunken px-3 py-2"
                >
                  <Markdown>{receipt.claim}</Markdown>
                </blockquote>
              </Part>
            )}
          </div>
        </div>
      )}
    </Loaded>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div role="group" aria-label={title} className="min-w-0 space-y-1">
      <p aria-hidden className="text-xs text-muted">
        {title}
      </p>
      {children}
    </div>
  );
}

/** A gate's own findings, or those about a workflow's work while no agent is changing it. */
export function RunFindings({ run }: { run: Run }): ReactNode {
  const isSettled = run.spec.type === 'workflow' && (run.status === 'waiting' || run.finishedAt !== null);
  // A workflow that waits for something else than a person may have no receipt yet.
  const { data: receipt } = useQuery({ ...receiptQuery(run), enabled: isSettled, retry: false });
  if (run.kind === 'gate') return <Findings lines={findingsOf(run)} />;
  const isAboutWork = receipt && (receipt.commit !== receipt.originCommit || receipt.gates.length > 0);
  return isSettled && isAboutWork && <Findings lines={linesOf(receipt)} />;
}

export function ReceiptLink({ run }: { run: Run }): ReactNode {
  return (
    <a href={api.urlOf('GET /runs/:id/receipt', run.id)} target="_blank" rel="noreferrer" className="link">
      JSON
    </a>
  );
}
