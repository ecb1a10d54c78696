import { listArtifacts, listTests, openArtifact } from '../../operations/artifacts/read';
import type { artifactRoutes } from '../routes/artifacts';
import type { Handlers } from './handler';

export const artifactHandlers: Handlers<typeof artifactRoutes> = {
  'GET /runs/:id/artifacts': ({ services, actor, id }) => listArtifacts(services, actor, id),
  'GET /runs/:id/artifacts/:name': ({ services, actor, id, name }) => openArtifact(services, actor, id, name),
  'GET /runs/:id/tests': ({ services, actor, id, query }) => listTests(services, actor, id, query),
};
