import { useMutation, useQuery } from '@tanstack/react-query';
import { Link2, Unlink } from 'lucide-react';
import type { ReactNode } from 'react';
import { LINK_CODE_MINUTES } from '../../domain/channel/account';
import type { Channel } from '../../domain/channel/channel';
import { commandFor } from '../../domain/channel/commands';
import { KIND_NAMES } from '../../domain/channel/kinds';
import { api } from '../data/api';
import { Button } from '../ui/button';
import { CopyableCode } from '../ui/copy-button';
import { RemoveButton } from '../ui/remove-button';
import { Dialog } from '../ui/dialog';
import { Notice } from '../ui/notice';
import { Ago } from '../ui/time';
import { channelQueries } from './queries';

export function LinkButton({ channel }: { channel: Channel }): ReactNode {
  const { data: accounts = [] } = useQuery(channelQueries.accounts());
  const {
    mutate,
    data: link,
    error,
    isPending,
    reset,
  } = useMutation({
    mutationFn: () => api.call('POST /channels/:id/link-codes', channel.id),
  });
  // Both times that are compared come from the server, since the browser's clock may differ.
  const issuedAt = link ? Date.parse(link.expiresAt) - LINK_CODE_MINUTES * 60_000 : Infinity;
  const linked = accounts.find(
    ({ channelId, createdAt }) => channelId === channel.id && Date.parse(createdAt) >= issuedAt,
  );
  return (
    <>
      <Button icon={Link2} busy={isPending} onClick={() => mutate()}>
        Link my account
      </Button>
      <Dialog
        title={`Link your ${channel.kind === 'slack_app' ? 'Slack' : KIND_NAMES[channel.kind]} account`}
        open={Boolean(link ?? error)}
        onOpenChange={reset}
      >
        <div className="space-y-3 p-5">
          {error && <Notice tone="failed">{error.message}</Notice>}
          {link && (
            <>
              <p>
                Send this to the bot within {LINK_CODE_MINUTES} minutes. Whoever sends it acts as you, so show
                it to nobody.
              </p>
              <CopyableCode title="Command" text={`${commandFor(channel.kind, 'link')} ${link.code}`} />
            </>
          )}
          {linked && (
            <Notice tone="info">
              {linked.chatName} is now linked to {linked.userName}.
            </Notice>
          )}
        </div>
      </Dialog>
    </>
  );
}

export function ChatAccounts(): ReactNode {
  const { data: accounts = [] } = useQuery(channelQueries.accounts());
  if (accounts.length === 0) return null;
  return (
    <section className="mt-6">
      <h2 className="mb-2 font-semibold">Linked chat accounts</h2>
      <ul aria-label="Linked chat accounts" className="card divide-y">
        {accounts.map(({ id, chatName, userName, channelName, createdAt }) => (
          <li key={id} className="flex items-center py-2.5 pr-2 pl-3">
            <div className="min-w-0 flex-1 wrap-anywhere">
              <p className="font-medium">{chatName}</p>
              <p className="text-xs text-muted">
                Acts as {userName} on {channelName} · linked <Ago at={createdAt} />
              </p>
            </div>
            <RemoveButton
              needs="viewer"
              verb="Unlink"
              icon={Unlink}
              name={chatName}
              action={() => api.call('DELETE /chat-accounts/:id', id)}
            >
              Its commands and buttons will be refused until it is linked again.
            </RemoveButton>
          </li>
        ))}
      </ul>
    </section>
  );
}
