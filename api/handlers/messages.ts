import { listMessages } from '../../operations/messages/list';
import { sendMessage } from '../../operations/messages/send';
import type { messageRoutes } from '../routes/messages';
import type { Handlers } from './handler';

export const messageHandlers: Handlers<typeof messageRoutes> = {
  'POST /runs/:id/messages': ({ services, actor, id, body }) => sendMessage(services, actor, id, body),
  'GET /runs/:id/messages': ({ services, actor, id, query }) => listMessages(services, actor, id, query),
};
