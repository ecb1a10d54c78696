import { ArtifactList } from '../../domain/artifact/artifact';
import { TestQuery, TestResults } from '../../domain/artifact/test-results';
import { ANY_FILE, type RouteTable } from './spec';

export const artifactRoutes = {
  'GET /runs/:id/artifacts': { action: "List a run's artifacts", answer: ArtifactList },
  'GET /runs/:id/artifacts/:name': {
    action: 'Download an artifact',
    summary: 'An artifact, or a Range of its bytes. The name may hold slashes',
    nameIsPath: true,
    answer: ANY_FILE,
  },
  'GET /runs/:id/tests': {
    action: "Read a run's test results",
    summary: "The tests in the reports among a run's artifacts",
    query: TestQuery,
    answer: TestResults,
  },
} satisfies RouteTable;
