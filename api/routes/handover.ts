import { BatchInput, BatchPlan } from '../../domain/batch/request';
import { STARTS_RUN } from './runs';
import type { RouteTable } from './spec';

export const handoverRoutes = {
  'POST /batches': { action: 'Start a batch', body: BatchInput, ...STARTS_RUN },
  'POST /batches/preview': {
    action: 'Preview a batch',
    summary: 'The order, what is skipped, what is verified and the budget. Nothing is stored',
    role: 'member',
    body: BatchInput,
    answer: BatchPlan,
    changesNothing: true,
  },
} satisfies RouteTable;
