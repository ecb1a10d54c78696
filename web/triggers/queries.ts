import type { QueryOf } from '../../client/types';
import { api } from '../data/api';
import { paged, read, withoutBlanks } from '../data/queries';

export const triggerQueries = {
  list: () => paged(['triggers'], (cursor) => api.call('GET /triggers', { cursor })),
  one: (id: string) => read(['triggers', id], () => api.call('GET /triggers/:id', id)),
  deliveries: (id: string) =>
    paged(['deliveries', id], (cursor) => api.call('GET /triggers/:id/deliveries', id, { cursor })),
  delivery: (id: string) => read(['fixed', 'delivery', id], () => api.call('GET /deliveries/:id', id)),
  preview: (timing: QueryOf<'GET /schedule-preview'>) =>
    read(['preview', timing], () => api.call('GET /schedule-preview', withoutBlanks(timing))),
};
