import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useState } from 'react';
import { Link } from 'react-router';
import type { Batch, BatchItem } from '../../domain/batch/batch';
import { decidedIn } from '../../domain/batch/offer';
import {
  type BatchApproval,
  describeApproving,
  type Destination,
  toggled,
  waiversFor,
} from '../../domain/batch/ticking';
import { counted } from '../../domain/common/text';
import { isApprover } from '../../domain/people/people';
import { describeApprovers, mayApprove } from '../../domain/policy/approvers';
import type { Decision } from '../../domain/run/requests';
import { Outcome } from '../approvals/outcome';
import { api } from '../data/api';
import { queries } from '../data/queries';
import { refresh } from '../data/refresh';
import { CiNotice } from '../diff/ci-notice';
import { Commit } from '../run/commit';
import { Button } from '../ui/button';
import { ConfirmButton } from '../ui/confirm-button';
import { Notice } from '../ui/notice';
import { Loaded, Loading } from '../ui/states';
import { useMay, useMe } from '../ui/use-may';
import { useToggles } from '../ui/use-toggles';
import { NextOffer } from './next-offer';
import { OfferedItem } from './offered-item';
import { batchQuery } from './queries';
import { Unverified } from './unverified';

/** An offer may appear where a finger is already on its way to something else. */
const TIME_TO_SEE_MS = 700;

interface Props {
  approval: BatchApproval;
  /** Shows the approval that has replaced this one. Without it, that one has a card of its own. */
  onShow?: (approvalId: string) => void;
  /** The whole diff, between the items and the buttons. */
  children?: ReactNode;
}

/** Ticks the items that one approval offers, and lands them. */
export function OfferForm(props: Props): ReactNode {
  const { rootRunId } = props.approval;
  const query = useQuery(batchQuery(rootRunId));
  const spec = useQuery(queries.run(rootRunId)).data?.spec;
  return (
    <Loaded query={query}>
      {(batch) => (spec?.type === 'batch' ? <Ticks {...props} batch={batch} to={spec} /> : <Loading />)}
    </Loaded>
  );
}

function Ticks({
  approval,
  batch,
  to,
  onShow,
  children,
}: Props & { batch: Batch; to: Destination }): ReactNode {
  const { id, rootRunId, commit, spec, finishedAt, decidedBy } = approval;
  const { offer, message, approvers } = spec;
  const [unticked, setUnticked] = useState<ReadonlySet<string>>(new Set());
  const [waived, toggleWaiver] = useToggles<string>();
  const isSeen = useHasLasted(TIME_TO_SEE_MS);
  const name = useMe()?.name ?? '';
  const mayDecide = useMay('member') && isApprover(spec, name);
  const mayLand = mayApprove(approval, name);

  const keys = new Set(offer.items.map(({ key }) => key));
  const items = batch.items.filter(({ key }) => keys.has(key));
  const open = items.filter(({ isOffered }) => isOffered && batch.approvalId === id);
  const ticked = open.filter(({ key }) => !unticked.has(key));
  const waivers = waiversFor(offer);
  const lacking = waivers.filter((name) => !waived.has(name));

  const decide = (picked: BatchItem[], decision: Decision): Promise<unknown> =>
    api.call('POST /runs/:id/decision', id, {
      ...decision,
      commit: commit ?? undefined,
      items: picked.map(({ key }) => key),
    });
  const { mutate, variables, isPending, isSuccess, error } = useMutation({
    mutationFn: (picked: BatchItem[]) => decide(picked, { choice: 'approve', waive: waivers }),
    // The refusal may be the first news of a change.
    onError: () => refresh({ everything: true, runs: [] }),
  });
  const isOpen = mayDecide && !finishedAt && !isPending && !isSuccess;
  const shownAsTicked = new Set(
    (decidedIn(approval)?.items ?? (isSuccess ? variables : ticked)).map(({ key }) => key),
  );

  return (
    <div className="isolate">
      <div className="space-y-3 p-4 max-md:px-2">
        {message && <p className="wrap-anywhere whitespace-pre-wrap">{message}</p>}
        <ul aria-label="Offered items" className="divide-y rounded-lg border">
          {items.map((item) => (
            <OfferedItem
              key={item.key}
              batchId={rootRunId}
              item={item}
              isTicked={shownAsTicked.has(item.key)}
              onToggle={
                isOpen && mayLand && item.isOffered
                  ? () => setUnticked(toggled(offer, unticked, item.key))
                  : undefined
              }
            />
          ))}
        </ul>
        <p className="text-xs text-muted">
          <Link to={`/runs/${offer.verificationId}`} className="link underline">
            {items.length > 1 ? 'Tested together' : 'Tested'}
          </Link>{' '}
          as commit {commit && <Commit id={commit} />}.
        </p>
        {offer.published.length > 0 && (
          <p className="text-muted wrap-anywhere">
            With them, as approved before: {offer.published.map(({ title }) => title).join(', ')}.
          </p>
        )}
        <Unverified offer={offer} waived={waived} onToggle={isOpen && mayLand ? toggleWaiver : undefined} />
        {children ?? <CiNotice paths={approval.changes?.ciFiles} />}
      </div>
      <footer className="sticky bottom-0 z-[2] space-y-2 rounded-b-lg border-t bg-surface p-3">
        {error && <Notice tone="failed">Nothing was approved. {error.message}</Notice>}
        {finishedAt && !decidedBy && batch.approvalId && batch.approvalId !== id && (
          <NextOffer seen={approval} nextId={batch.approvalId} onShow={onShow} />
        )}
        <div className="flex min-h-8 flex-wrap items-center justify-end gap-2 max-md:min-h-11">
          <p role="status" className="flex min-w-0 items-center gap-1.5 empty:sr-only">
            {finishedAt && <Outcome approval={approval} comment="" hasDrafts={false} />}
          </p>
          {!finishedAt && !mayDecide && (
            <p className="text-muted">It waits for {approvers?.join(', ') ?? 'a member'}.</p>
          )}
          {!finishedAt && mayDecide && (
            <>
              {!mayLand && (
                <p className="flex-1 basis-64 text-xs text-muted">
                  {approval.warning ?? describeApprovers(approval)}
                </p>
              )}
              {mayLand && lacking.length > 0 && (
                <p className="mr-auto text-xs text-muted max-md:basis-full">
                  To land, waive {lacking.join(', ')} above.
                </p>
              )}
              <ConfirmButton
                button={{
                  tone: 'danger',
                  disabled: !isOpen || open.length === 0,
                  className: 'max-md:h-11!',
                  children: 'Reject all',
                }}
                question={`Reject ${counted(open.length, 'item')}?`}
                confirmation="Reject"
                action={() => decide(open, { choice: 'reject' })}
              >
                Every offered item is left out, ticked or not. Its work is kept, and you can retry it later.
              </ConfirmButton>
              {mayLand && (
                <Button
                  tone="primary"
                  busy={isPending}
                  disabled={!isOpen || !isSeen || ticked.length === 0 || lacking.length > 0}
                  // The second half of a double click may meet the card that has moved up.
                  onClick={({ detail }) => detail < 2 && mutate(ticked)}
                  className="h-auto! min-h-8 max-w-full whitespace-normal! max-md:min-h-11 max-md:flex-1"
                >
                  {ticked.length > 0
                    ? describeApproving(to, ticked.length, items.length)
                    : 'No item is ticked'}
                </Button>
              )}
            </>
          )}
        </div>
      </footer>
    </div>
  );
}

function useHasLasted(ms: number): boolean {
  const [hasLasted, setHasLasted] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setHasLasted(true), ms);
    return () => clearTimeout(timer);
  }, [ms]);
  return hasLasted;
}
