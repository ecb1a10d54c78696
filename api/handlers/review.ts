import { Readable } from 'node:stream';
import { lookup } from 'mime-types';
import { getChangedFile, getDiff } from '../../operations/review/read';
import type { reviewRoutes } from '../routes/review';
import type { Handlers } from './handler';

export const reviewHandlers: Handlers<typeof reviewRoutes> = {
  'GET /runs/:id/diff': ({ services, actor, id, query }) => getDiff(services, actor, id, query),
  'GET /runs/:id/file': async ({ services, actor, id, query }) => {
    const content = await getChangedFile(services, actor, id, query);
    return {
      name: query.path,
      mediaType: lookup(query.path) || 'application/octet-stream',
      size: content.length,
      read: ({ start, end }) => Readable.from(content.subarray(start, end)),
    };
  },
};
