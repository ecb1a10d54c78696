import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation, useNavigate } from 'react-router';
import type { DeletedRun, Run } from '../../domain/run/run';
import { api } from '../data/api';
import { ConfirmButton } from '../ui/confirm-button';
import { Notice } from '../ui/notice';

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
      action={() =>
        api.call('DELETE /runs/:id', run.id).then((state) => navigate('/runs', { replace: true, state }))
      }
    >
      Its steps, logs, work and conversation are deleted for good.
      {hasUpload && ' So is the uploaded checkout, once no other run that began from it is left.'} What it
      pushed stays, and what it cost still counts.
    </ConfirmButton>
  );
}

/** For the page that a deletion leads to. */
export function KeptUploadNotice(): ReactNode {
  const { uploadKeptFor = [] } = (useLocation().state ?? {}) as Partial<DeletedRun>;
  if (uploadKeptFor.length === 0) return null;
  return (
    <div className="pt-3 gutter">
      <Notice tone="waiting">
        The run is deleted. Its upload stays until these runs are deleted too:
        {uploadKeptFor.map((id) => (
          <Link key={id} to={`/runs/${id}`} className="ml-2 font-mono underline">
            {id.slice(0, 8)}
          </Link>
        ))}
      </Notice>
    </div>
  );
}
