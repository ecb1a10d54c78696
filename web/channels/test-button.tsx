import { Check, Send } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Channel } from '../../domain/channel/channel';
import { api } from '../data/api';
import { ActionButton } from '../ui/action-button';
import { useBriefFlag } from '../ui/use-brief-flag';

export function TestButton({ channel }: { channel: Channel }): ReactNode {
  const [wasJustSent, setSent] = useBriefFlag();
  const isSent = wasJustSent && !channel.lastError;
  const test = async (): Promise<void> => {
    setSent(false);
    const { error } = await api.call('POST /channels/:id/test', channel.id);
    if (error) throw new Error(error);
    setSent(true);
  };
  return (
    <ActionButton needs="admin" icon={isSent ? Check : Send} action={test} aria-live="polite">
      {isSent ? 'Test sent' : 'Send a test'}
    </ActionButton>
  );
}
