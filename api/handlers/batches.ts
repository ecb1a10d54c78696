import { getBatch } from '../../operations/batches/read';
import type { batchRoutes } from '../routes/batches';
import type { Handlers } from './handler';

export const batchHandlers: Handlers<typeof batchRoutes> = {
  'GET /runs/:id/batch': ({ services, actor, id }) => getBatch(services, actor, id),
};
