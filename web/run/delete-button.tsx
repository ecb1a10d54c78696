import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { Run } from '../../domain/run';
import { remove } from '../data/http';
import { ConfirmButton } from '../ui/confirm-button';

export function DeleteButton({ run }: { run: Run }): ReactNode {
  const navigate = useNavigate();
  if (!run.finishedAt || run.parentRunId) return null;
  const hasUpload = 'snapshotId' in run.spec && run.spec.snapshotId;
  return (
    <ConfirmButton
      needs="admin"
      button={{ tone: 'quiet', icon: Trash2, title: 'Delete this run' }}
      question="Delete this run?"
      confirmation="Delete for good"
      action={() => remove(`/runs/${run.id}`).then(() => navigate('/runs', { replace: true }))}
    >
      Its steps, logs, work and conversation are deleted for good.
      {hasUpload && ' So is the uploaded checkout, once no other run that began from it is left.'} What it
      pushed stays, and what it cost still counts.
    </ConfirmButton>
  );
}
