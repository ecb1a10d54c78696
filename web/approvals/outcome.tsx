import type { ReactNode } from 'react';
import { nameOfChoice } from '../../domain/run/candidates';
import type { RunStatus } from '../../domain/run/status';
import { StatusIcon } from '../ui/status';
import type { Approval } from './use-approvals';

interface Props {
  approval: Approval;
  /** What is typed on this card. */
  comment: string;
  hasDrafts: boolean;
}

/** What became of an approval that no longer waits. */
export function Outcome({ approval, comment, hasDrafts }: Props): ReactNode {
  const isUnsent = hasDrafts || (comment.trim() !== '' && comment.trim() !== approval.comment);
  return (
    <>
      <StatusIcon status={statusOf(approval)} decorative />
      <span className="min-w-0 leading-4">
        <span className="block truncate font-semibold">{describe(approval)}</span>
        {isUnsent && <span className="block text-xs text-failed">Your comment was not sent</span>}
      </span>
    </>
  );
}

/** Every decision ends its run as succeeded, but a rejection should not look like a yes. */
export function statusOf({ status, outcome }: Approval): RunStatus {
  return status === 'succeeded' && /^(reject|rework)$/i.test(outcome ?? '') ? 'cancelled' : status;
}

function describe({ spec, decidedBy, outcome }: Approval): string {
  if (decidedBy && outcome) return `${decidedBy} chose ${nameOfChoice(spec, outcome)}`;
  if (spec.offer) return 'This offer was withdrawn';
  return outcome === 'timeout' ? 'Nobody decided in time' : 'The run was stopped';
}
