import { cancelItem, retryItem } from '../../operations/batches/item-actions';
import type { batchItemRoutes } from '../routes/batch-items';
import type { Handlers } from './handler';

export const batchItemHandlers: Handlers<typeof batchItemRoutes> = {
  'POST /runs/:id/batch/items/:name/cancel': ({ services, actor, id, name }) =>
    cancelItem(services, actor, { batchId: id, key: name }),
  'POST /runs/:id/batch/items/:name/retry': ({ services, actor, id, name }) =>
    retryItem(services, actor, { batchId: id, key: name }),
};
