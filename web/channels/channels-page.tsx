import { useQuery } from '@tanstack/react-query';
import { Bell } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Channel, describeDestination } from '../../domain/channel/channel';
import { describeDigest } from '../../domain/channel/digest';
import { isChat, KIND_NAMES } from '../../domain/channel/kinds';
import { counted } from '../../domain/common/text';
import { api } from '../data/api';
import { useProjects } from '../data/use-projects';
import { RemoveButton } from '../ui/remove-button';
import { SettingsList } from '../settings/settings-list';
import { Tag } from '../ui/tag';
import { Ago } from '../ui/time';
import { useMay } from '../ui/use-may';
import { ChannelButton } from './channel-dialog';
import { ChatAccounts, LinkButton } from './chat-accounts';
import { HistoryButton } from './history-button';
import { channelQueries } from './queries';
import { TestButton } from './test-button';

export function ChannelsPage(): ReactNode {
  const isAdmin = useMay('admin');
  return (
    <>
      <SettingsList
        query={useQuery(channelQueries.channels())}
        icon={Bell}
        noun="channels"
        intro="Where Runtree tells you of approvals and results. From Slack, Telegram and Discord you can also start and approve."
        add={isAdmin && <ChannelButton label="Add a channel" />}
        entryOf={(channel) => ({
          key: channel.id,
          name: (
            <>
              {channel.name}
              <Tag>{KIND_NAMES[channel.kind]}</Tag>
              {!channel.enabled && <Tag>Disabled</Tag>}
            </>
          ),
          detail: <Detail channel={channel} />,
          actions: (
            <>
              <HistoryButton channel={channel} />
              {isAdmin && (
                <>
                  <ChannelButton label={`Edit ${channel.name}`} channel={channel} />
                  <RemoveButton
                    name={channel.name}
                    action={() => api.call('DELETE /channels/:id', channel.id)}
                  >
                    Its linked accounts go with it, and what it has yet to send.
                  </RemoveButton>
                </>
              )}
            </>
          ),
        })}
      />
      <ChatAccounts />
    </>
  );
}

function Detail({ channel }: { channel: Channel }): ReactNode {
  const { kind, enabled, hookUrl, pending, lastError, lastSentAt } = channel;
  return (
    <>
      Sends to {describeDestination(channel)} ·{' '}
      {lastSentAt ? (
        <>
          last sent <Ago at={lastSentAt} />
        </>
      ) : (
        'nothing sent yet'
      )}
      {channel.digest && <span className="block">A digest {describeDigest(channel.digest)}</span>}
      {channel.projectIds.length > 0 && <ProjectLimit projectIds={channel.projectIds} />}
      {kind === 'discord' && (
        <span className="block">
          Interactions Endpoint URL: <code className="font-mono select-all">{hookUrl}</code>
        </span>
      )}
      {lastError && (
        <span className="block text-failed">
          {lastError}
          {pending > 0 && ` · ${counted(pending, 'message')} waiting`}
        </span>
      )}
      <span className="mt-2 flex flex-wrap gap-2 text-ink empty:hidden">
        <TestButton channel={channel} />
        {isChat(kind) && enabled && <LinkButton channel={channel} />}
      </span>
    </>
  );
}

function ProjectLimit({ projectIds }: { projectIds: string[] }): ReactNode {
  const { labelOf } = useProjects();
  const hasActive = useProjects().active.some(({ id }) => projectIds.includes(id));
  return (
    <span className={hasActive ? 'block' : 'block text-waiting'}>
      Only for {projectIds.map(labelOf).join(', ')}
      {!hasActive && ', so it hears of no new runs'}
    </span>
  );
}
