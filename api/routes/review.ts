import { FileQuery } from '../../domain/review/file';
import { DiffQuery } from '../../domain/run/run';
import { ANY_FILE, type RouteTable } from './spec';

export const reviewRoutes = {
  'GET /runs/:id/diff': {
    action: "Read a run's diff",
    summary: "A finished run's changes, as a patch for git apply",
    query: DiffQuery,
    answer: 'text/x-diff',
  },
  'GET /runs/:id/file': {
    action: 'Read a changed file',
    summary: "A file that the run's diff shows, whole and without secrets",
    query: FileQuery,
    answer: ANY_FILE,
  },
} satisfies RouteTable;
