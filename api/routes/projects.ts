import { z } from 'zod';
import { CommitId } from '../../domain/common/shapes';
import { MAX_SNAPSHOT_BYTES } from '../../domain/sandbox/limits';
import { pageOf } from '../../domain/common/page';
import { Project, ProjectChanges, ProjectInput, ProjectQuery } from '../../domain/project/project';
import { Snapshot } from '../../domain/task/upload';
import { setProjectArchived } from '../../operations/archive';
import { getProject, listProjects } from '../../operations/browse';
import { createProject, editProject } from '../../operations/projects/save';
import { uploadSnapshot } from '../../operations/tasks/upload-snapshot';
import { route } from '../route';

/** A project says where credentials go, what a sandbox may reach and what may be spent, so admins keep them. */
export const projectRoutes = [
  route(
    'POST /projects',
    {
      summary: 'Create a project, after checking its repository',
      role: 'admin',
      body: ProjectInput,
      answer: Project,
      creates: true,
    },
    ({ services, actor, body }) => createProject(services, actor, body),
  ),
  route(
    'GET /projects',
    { summary: 'List projects', query: ProjectQuery, answer: pageOf(Project) },
    ({ services, actor, query }) => listProjects(services, actor, query),
  ),
  route('GET /projects/:id', { summary: 'Read a project', answer: Project }, ({ services, actor, id }) =>
    getProject(services, actor, id),
  ),
  route(
    'PATCH /projects/:id',
    { summary: 'Change a project', role: 'admin', body: ProjectChanges, answer: Project },
    ({ services, actor, id, body }) => editProject(services, actor, id, body),
  ),
  route(
    'POST /projects/:id/archive',
    { summary: 'Archive a project, keeping its history', role: 'admin', answer: Project },
    ({ services, actor, id }) => setProjectArchived(services, actor, id, true),
  ),
  route(
    'POST /projects/:id/unarchive',
    { summary: 'Bring an archived project back', role: 'admin', answer: Project },
    ({ services, actor, id }) => setProjectArchived(services, actor, id, false),
  ),
  route(
    'POST /projects/:id/snapshots',
    {
      summary: 'Upload a checkout, as a git pack of one commit and its files',
      query: z.strictObject({ commit: CommitId }),
      upload: { maxBytes: MAX_SNAPSHOT_BYTES },
      answer: Snapshot,
      creates: true,
    },
    ({ services, actor, id, query, bytes }) =>
      uploadSnapshot(services, actor, id, { commit: query.commit, pack: bytes }),
  ),
];
