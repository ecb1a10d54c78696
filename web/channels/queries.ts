import type { ChatAccount } from '../../domain/channel/account';
import type { Channel } from '../../domain/channel/channel';
import type { Notification } from '../../domain/channel/notification';
import type { Page } from '../../domain/common/page';
import { get, getAll } from '../data/http';
import { read } from '../data/queries';

/** Sending is no change of the workspace, so no stream tells of it. */
const POLLED = { refetchInterval: 5000 };

export const channelQueries = {
  channels: () => ({ ...read(['channels'], () => getAll<Channel>('/channels', { limit: 200 })), ...POLLED }),
  notifications: (id: string) => ({
    ...read(['channels', id], () => get<Page<Notification>>(`/channels/${id}/notifications`)),
    ...POLLED,
  }),
  accounts: () => read(['chat-accounts'], () => getAll<ChatAccount>('/chat-accounts')),
};
