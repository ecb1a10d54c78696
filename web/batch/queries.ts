import type { UseQueryOptions } from '@tanstack/react-query';
import type { Batch } from '../../domain/batch/batch';
import { api } from '../data/api';
import { read } from '../data/queries';

export function batchQuery(id: string): UseQueryOptions<Batch> {
  return read(['tree', id, 'batch'], () => api.call('GET /runs/:id/batch', id));
}
