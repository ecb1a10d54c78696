import { pageOf } from '../../domain/common/page';
import { Message, MessageInput, MessageQuery } from '../../domain/run/message';
import { creates, type RouteTable } from './spec';

export const messageRoutes = {
  'POST /runs/:id/messages': {
    action: 'Send a message to an agent',
    summary: 'Steer a working agent, answer its question, or follow a finished run up',
    body: MessageInput,
    ...creates(Message),
    startsRun: true,
  },
  'GET /runs/:id/messages': {
    action: "List a run's messages",
    summary: 'The messages of a run and of those below it, oldest first',
    query: MessageQuery,
    answer: pageOf(Message),
  },
} satisfies RouteTable;
