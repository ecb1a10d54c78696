import { useQuery } from '@tanstack/react-query';
import { History } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Channel } from '../../domain/channel/channel';
import { counted } from '../../domain/common/text';
import { shortId } from '../format';
import { DialogButton } from '../ui/dialog';
import { Empty, Loaded } from '../ui/states';
import { Tag } from '../ui/tag';
import { Ago } from '../ui/time';
import { EVENT_NAMES } from './event-names';
import { channelQueries } from './queries';

export function HistoryButton({ channel: { id, name } }: { channel: Channel }): ReactNode {
  const title = `Messages to ${name}`;
  return (
    <DialogButton wide needs="viewer" title={title} button={{ tone: 'quiet', icon: History, title }}>
      {() => <Messages channelId={id} />}
    </DialogButton>
  );
}

function Messages({ channelId }: { channelId: string }): ReactNode {
  return (
    <Loaded query={useQuery(channelQueries.notifications(channelId))}>
      {({ items }) =>
        items.length === 0 ? (
          <Empty icon={History} title="Nothing lately" />
        ) : (
          <ul tabIndex={0} aria-label="Messages" className="divide-y overflow-y-auto">
            {items.map(({ id, event, runId, status, attempts, error, createdAt }) => (
              <li key={id} className="px-5 py-2">
                <div className="flex flex-wrap items-center gap-x-2">
                  {EVENT_NAMES[event]}
                  {runId && (
                    <Link to={`/runs/${runId}`} className="font-mono text-xs text-accent underline">
                      {shortId(runId)}
                    </Link>
                  )}
                  <Tag>{status}</Tag>
                  <span className="ml-auto text-xs text-muted">
                    <Ago at={createdAt} />
                  </span>
                </div>
                {error && (
                  <p className="text-xs wrap-anywhere text-failed">
                    After {counted(attempts, 'attempt')}: {error}
                  </p>
                )}
              </li>
            ))}
          </ul>
        )
      }
    </Loaded>
  );
}
