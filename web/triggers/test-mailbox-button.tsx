import { useMutation } from '@tanstack/react-query';
import { MailCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { counted } from '../../domain/common/text';
import { api } from '../data/api';
import { Button } from '../ui/button';
import { Dialog } from '../ui/dialog';
import { Notice } from '../ui/notice';
import { useMay } from '../ui/use-may';

export function TestMailboxButton({ id }: { id: string }): ReactNode {
  const { mutate, isPending, data, error, reset } = useMutation({
    mutationFn: () => api.call('POST /triggers/:id/test', id),
  });
  if (!useMay('member')) return null;
  return (
    <>
      <Button icon={MailCheck} busy={isPending} onClick={() => mutate()}>
        Test
      </Button>
      <Dialog wide title="Test of the mailbox" open={Boolean(data ?? error)} onOpenChange={reset}>
        <div className="space-y-3 overflow-y-auto p-5">
          {error && <Notice tone="failed">{error.message}</Notice>}
          {data && <p>Signed in. The folder has {counted(data.messages, 'message')}.</p>}
          {data?.latest.map(({ summary, reason }, index) => (
            <p key={index} className="border-t pt-3 wrap-anywhere">
              <span className="block font-medium">{summary}</span>
              <span className={reason ? 'text-waiting' : 'text-succeeded'}>
                {reason ?? 'It would be taken.'}
              </span>
            </p>
          ))}
        </div>
      </Dialog>
    </>
  );
}
