import { getReceipt } from '../../operations/receipts/read';
import type { receiptRoutes } from '../routes/receipts';
import type { Handlers } from './handler';

export const receiptHandlers: Handlers<typeof receiptRoutes> = {
  'GET /runs/:id/receipt': ({ services, actor, id }) => getReceipt(services, actor, id),
};
