import { Square } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '../data/api';
import { ConfirmButton } from '../ui/confirm-button';

export function CancelButton({ runId, isCancelling }: { runId: string; isCancelling?: boolean }): ReactNode {
  return (
    <ConfirmButton
      button={{
        icon: Square,
        tone: 'danger',
        busy: isCancelling,
        children: isCancelling ? 'Cancelling' : 'Cancel',
      }}
      question="Cancel this run?"
      confirmation="Cancel the run"
      action={() => api.call('POST /runs/:id/cancel', runId)}
    >
      It stops, with every step below it. The work so far is kept.
    </ConfirmButton>
  );
}
