import { api } from '../data/api';
import { readAll } from '../data/queries';

export const organisationQueries = {
  all: () => readAll(['organisations'], () => api.call('GET /organisations')),
};
