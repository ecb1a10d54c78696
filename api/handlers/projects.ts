import { getConfigFile, getEnvironment } from '../../operations/environment/of-project';
import { getTrial, proposeConfigFile, startTrial } from '../../operations/environment/trials';
import { listRepoWorkflows, startRepoWorkflow } from '../../operations/environment/workflows';
import { searchIssues } from '../../operations/issues/search';
import {
  createProfile,
  editProfile,
  getProfile,
  listProfiles,
  removeProfile,
} from '../../operations/projects/profiles';
import { getProject, listProjects } from '../../operations/projects/read';
import { createProject, editProject, giveConsent, setProjectArchived } from '../../operations/projects/save';
import { editSecret, listSecrets, removeSecret, setSecret } from '../../operations/secrets/secrets';
import { listSecretUses } from '../../operations/secrets/uses';
import { uploadSnapshot } from '../../operations/tasks/uploads';
import type { projectRoutes } from '../routes/projects';
import type { Handlers } from './handler';

export const projectHandlers: Handlers<typeof projectRoutes> = {
  'POST /projects': ({ services, actor, body }) => createProject(services, actor, body),
  'GET /projects': ({ services, actor, query }) => listProjects(services, actor, query),
  'GET /projects/:id': ({ services, actor, id }) => getProject(services, actor, id),
  'PATCH /projects/:id': ({ services, actor, id, body }) => editProject(services, actor, id, body),
  'POST /projects/:id/archive': ({ services, actor, id }) => setProjectArchived(services, actor, id, true),
  'POST /projects/:id/unarchive': ({ services, actor, id }) => setProjectArchived(services, actor, id, false),
  'POST /projects/:id/consent': ({ services, actor, id, body }) => giveConsent(services, actor, id, body),
  'GET /projects/:id/environment': ({ services, actor, id, query }) =>
    getEnvironment(services, actor, id, query),
  'POST /projects/:id/trials': ({ services, actor, id, body }) => startTrial(services, actor, id, body),
  'GET /runs/:id/trial': ({ services, actor, id }) => getTrial(services, actor, id),
  'GET /projects/:id/config': ({ services, actor, id }) => getConfigFile(services, actor, id),
  'POST /projects/:id/config': ({ services, actor, id, body }) =>
    proposeConfigFile(services, actor, id, body.config),
  'GET /projects/:id/workflows': ({ services, actor, id, query }) =>
    listRepoWorkflows(services, actor, id, query),
  'POST /projects/:id/workflows/:name/runs': ({ services, actor, id, name, body }) =>
    startRepoWorkflow(services, actor, { projectId: id, name }, body),
  'POST /projects/:id/snapshots': ({ services, actor, id, query, bytes }) =>
    uploadSnapshot(services, actor, id, { commit: query.commit, pack: bytes }),

  'POST /profiles': ({ services, actor, body }) => createProfile(services, actor, body),
  'GET /profiles': ({ services, actor, query }) => listProfiles(services, actor, query),
  'GET /profiles/:id': ({ services, actor, id }) => getProfile(services, actor, id),
  'PATCH /profiles/:id': ({ services, actor, id, body }) => editProfile(services, actor, id, body),
  'DELETE /profiles/:id': ({ services, actor, id }) => removeProfile(services, actor, id),
  'GET /projects/:id/issues': ({ services, actor, id, query }) => searchIssues(services, actor, id, query),

  'POST /secrets': ({ services, actor, body }) => setSecret(services, actor, body),
  'GET /secrets': ({ services, actor }) => listSecrets(services, actor),
  'GET /secrets/:name/uses': ({ services, actor, name }) => listSecretUses(services, actor, name),
  'PATCH /secrets/:name': ({ services, actor, name, body }) => editSecret(services, actor, name, body),
  'DELETE /secrets/:name': ({ services, actor, name }) => removeSecret(services, actor, name),
};
