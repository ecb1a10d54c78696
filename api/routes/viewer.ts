import { Readable } from 'node:stream';
import { AccountChanges } from '../../domain/people/people';
import { Viewer } from '../../domain/people/session';
import { followChanges } from '../../operations/runs/follow-changes';
import { changeAccount, describeViewer } from '../../operations/people/account';
import { readLogText } from '../../operations/runs/read-events';
import { encodeChanges, eventStream } from '../event-stream';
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
    ({ services, actor }) => eventStream(followChanges(services, actor), encodeChanges),
  ),
  route(
    'GET /runs/:id/log',
    { summary: "A run's whole log so far, as text", answer: 'text/plain' },
    ({ services, actor, id }) => ({ stream: Readable.from(readLogText(services, actor, id)) }),
  ),
];
