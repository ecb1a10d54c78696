import { previewBatch, startBatch } from '../../operations/handover/start';
import type { handoverRoutes } from '../routes/handover';
import type { Handlers } from './handler';

export const handoverHandlers: Handlers<typeof handoverRoutes> = {
  'POST /batches': ({ services, actor, body }) => startBatch(services, actor, body),
  'POST /batches/preview': ({ services, actor, body }) => previewBatch(services, actor, body),
};
