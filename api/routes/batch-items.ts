import { Run } from '../../domain/run/run';
import type { RouteTable } from './spec';

export const batchItemRoutes = {
  'POST /runs/:id/batch/items/:name/cancel': {
    action: 'Cancel an item of a batch',
    summary: 'Leave out the item with that key, keeping its work so far. Answers with the batch',
    answer: Run,
  },
  'POST /runs/:id/batch/items/:name/retry': {
    action: 'Retry an item of a batch',
    summary:
      'Start the item with that key over. Answers with the batch, or with its successor if it had ended',
    answer: Run,
    startsRun: true,
  },
} satisfies RouteTable;
