import { api } from '../data/api';
import { read, readAll } from '../data/queries';

/** The stream of changes does not report notifications that were sent. */
const POLLED = { refetchInterval: 5000 };

export const channelQueries = {
  channels: () => ({
    ...readAll(['channels'], (cursor) => api.call('GET /channels', { limit: 200, cursor })),
    ...POLLED,
  }),
  notifications: (id: string) => ({
    ...read(['channels', id], () => api.call('GET /channels/:id/notifications', id)),
    ...POLLED,
  }),
  accounts: () => readAll(['chat-accounts'], () => api.call('GET /chat-accounts')),
};
