import { addApp, checkApp, editApp, listApps, removeApp } from '../../operations/github-apps/apps';
import { beginApp, finishApp } from '../../operations/github-apps/manifest';
import type { githubAppRoutes } from '../routes/github-apps';
import type { Handlers } from './handler';

export const githubAppHandlers: Handlers<typeof githubAppRoutes> = {
  'POST /github-apps/manifests': ({ services, actor, body }) => beginApp(services, actor, body),
  'POST /github-apps/conversions': ({ services, actor, body }) => finishApp(services, actor, body),
  'POST /github-apps': ({ services, actor, body }) => addApp(services, actor, body),
  'GET /github-apps': ({ services, actor, query }) => listApps(services, actor, query),
  'GET /github-apps/:id/status': ({ services, actor, id }) => checkApp(services, actor, id),
  'PATCH /github-apps/:id': ({ services, actor, id, body }) => editApp(services, actor, id, body),
  'DELETE /github-apps/:id': ({ services, actor, id }) => removeApp(services, actor, id),
};
