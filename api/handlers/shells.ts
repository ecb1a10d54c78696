import { attachShell, sendToShell } from '../../operations/shells/attach';
import { openProjectShell, openRunShell } from '../../operations/shells/open';
import { bytesAsEvents } from '../event-stream';
import type { shellRoutes } from '../routes/shells';
import type { Handlers } from './handler';

export const shellHandlers: Handlers<typeof shellRoutes> = {
  'POST /projects/:id/shells': ({ services, actor, id, body }) => openProjectShell(services, actor, id, body),
  'POST /runs/:id/shells': ({ services, actor, id, body }) => openRunShell(services, actor, id, body),
  'POST /runs/:id/attach': async ({ services, actor, id }) =>
    bytesAsEvents(await attachShell(services, actor, id)),
  'POST /runs/:id/input': ({ services, actor, id, body }) =>
    sendToShell(services, actor, id, Buffer.from(body.data, 'base64')),
};
