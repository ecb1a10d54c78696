import { Receipt } from '../../domain/receipt/receipt';
import type { RouteTable } from './spec';

export const receiptRoutes = {
  'GET /runs/:id/receipt': {
    action: "Read a run's receipt",
    summary: "What ran on a run's commit, what it found, who approved it and what it cost",
    answer: Receipt,
  },
} satisfies RouteTable;
