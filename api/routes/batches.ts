import { Batch } from '../../domain/batch/batch';
import type { RouteTable } from './spec';

export const batchRoutes = {
  'GET /runs/:id/batch': {
    action: 'Read a batch',
    summary: "The state of each of a batch's items, and the approval that waits",
    answer: Batch,
  },
} satisfies RouteTable;
