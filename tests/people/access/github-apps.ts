import { randomBytes, randomUUID } from 'node:crypto';
import { openDatabase } from '../../../store/database';
import { insertApp } from '../../../store/github-apps';
import { sharedStack } from '../../support/stack';

export default {
  forAdmins: [
    'POST /github-apps',
    'POST /github-apps/manifests',
    'POST /github-apps/conversions',
    'GET /github-apps/{id}/status',
    'PATCH /github-apps/{id}',
    'DELETE /github-apps/{id}',
  ],
  requests: { 'PATCH /github-apps/{id}': { body: { webhook: false } } },
  notReferences: ['POST /github-apps appId'],
  /** Sealed with another key than the install's, so that nothing calls a GitHub with it. */
  async make(api) {
    const { workspace } = await api.get('/me');
    const db = openDatabase((await sharedStack()).record.databaseUrl);
    const app = { id: randomUUID(), workspaceId: workspace.id, name: 'shop', appId: 1, owner: 'acme' };
    const places = { url: api.url, pageUrl: api.url, hookUrl: null };
    const secrets = { privateKey: '', webhookSecret: '' };
    await insertApp(db, randomBytes(32), { ...app, ...places }, secrets).finally(() => db.$disconnect());
    return { 'github-apps': app.id };
  },
};
