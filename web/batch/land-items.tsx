import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { isBatchApproval } from '../../domain/batch/ticking';
import { queries } from '../data/queries';
import { Loaded } from '../ui/states';
import { OfferForm } from './offer-form';
import { batchQuery } from './queries';

/** The approval that waits in a batch. One that takes its place never slips under the button unseen. */
export function LandItems({ batchId }: { batchId: string }): ReactNode {
  const waitingId = useQuery(batchQuery(batchId)).data?.approvalId;
  const [shownId, setShownId] = useState<string>();
  const query = useQuery({ ...queries.run(shownId ?? ''), enabled: shownId !== undefined });
  if (waitingId && waitingId !== shownId && (!shownId || query.data?.decidedBy)) setShownId(waitingId);

  return (
    shownId && (
      <Loaded query={query}>
        {(run) => isBatchApproval(run) && <OfferForm key={run.id} approval={run} onShow={setShownId} />}
      </Loaded>
    )
  );
}
