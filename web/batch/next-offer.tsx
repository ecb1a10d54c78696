import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type BatchApproval, changesSince, isBatchApproval } from '../../domain/batch/ticking';
import { queries } from '../data/queries';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';

interface Props {
  seen: BatchApproval;
  nextId: string;
  onShow?: (approvalId: string) => void;
}

/** Says how the approval that has replaced `seen` differs from it. */
export function NextOffer({ seen, nextId, onShow }: Props): ReactNode {
  const next = useQuery(queries.run(nextId)).data;
  if (!next || !isBatchApproval(next)) return null;
  const changes = changesSince(seen, next);
  return (
    <Notice tone="waiting">
      <p className="font-semibold">The batch has a new offer{!onShow && ', on a card of its own'}.</p>
      <ul aria-label="What changed" tabIndex={0} className="max-h-40 overflow-y-auto">
        {(changes.length > 0 ? changes : ['Its items have the same changes']).map((change, index) => (
          <li key={index}>{change}</li>
        ))}
      </ul>
      {onShow && (
        <Button onClick={() => onShow(nextId)} className="mt-2">
          Show the new offer
        </Button>
      )}
    </Notice>
  );
}
