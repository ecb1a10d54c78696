import { AccountChanges } from '../../domain/people/people';
import { Viewer } from '../../domain/people/session';
import { followChanges } from '../../operations/runs/follow-changes';
import { changeAccount, describeViewer } from '../../operations/people/account';
import { readLogText } from '../../operations/runs/read-events';
import { sendChangeStream, sendStream } from '../event-stream';
import { route } from '../route';

export const viewerRoutes = [
  route('GET /me', { summary: 'Who the token or cookie belongs to', answer: Viewer }, ({ services, actor }) =>
    describeViewer(services, actor),
  ),
  route(
    'PATCH /me',
    {
      summary: 'Change an e-mail address or password, your own',
      role: 'viewer',
      body: AccountChanges,
      answer: Viewer,
    },
    ({ services, actor, body }) => changeAccount(services, actor, body),
  ),
  route(
    'GET /changes',
    { summary: 'Follow what changes in the workspace', answer: 'text/event-stream' },
    ({ services, actor, response }) => sendChangeStream(response, followChanges(services, actor)),
  ),
  route(
    'GET /runs/:id/log',
    { summary: "A run's whole log so far, as text", answer: 'text/plain' },
    ({ services, actor, id, response }) =>
      sendStream(response, 'text/plain; charset=utf-8', readLogText(services, actor, id), String),
  ),
];
